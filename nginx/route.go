package nginx

import (
	"cmp"
	"fmt"
	"iter"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"
)

// A location is what nginx compares to find the ordinary path that a canary's path belongs to.
type location struct {
	host, path string
	// isExact is false for both Prefix and ImplementationSpecific, which nginx treats alike.
	isExact          bool
	isDefaultBackend bool
}

func (l location) String() string {
	switch {
	case l.isDefaultBackend:
		return "the default backend"
	case l.isExact:
		return fmt.Sprintf("the exact path %q", l.host+l.path)
	default:
		return fmt.Sprintf("the path %q", l.host+l.path)
	}
}

// An upstream is a Service and a port as they are spelled: to nginx, port 80
// and its name are two upstreams. nginx splits upstreams, not paths.
type upstream networkingv1.IngressServiceBackend

func (u upstream) port() intstr.IntOrString {
	if u.Port.Name != "" {
		return intstr.FromString(u.Port.Name)
	}
	return intstr.FromInt32(u.Port.Number)
}

func (u upstream) String() string {
	port := u.port()
	return fmt.Sprintf("Service %q port %s", u.Name, port.String())
}

// A route is a path or the default backend of an Ingress, with a Service behind it.
type route struct {
	ing                  *Ingress
	ruleIndex, pathIndex int
	location             location
	upstream             upstream
}

func (r route) field() *field.Path {
	if r.location.isDefaultBackend {
		return field.NewPath("spec", "defaultBackend")
	}
	return field.NewPath("spec", "rules").Index(r.ruleIndex).Child("http", "paths").Index(r.pathIndex)
}

func (r route) String() string {
	return fmt.Sprintf("%s of Ingress %q", r.location, r.ing.Name)
}

// routesOf skips backends that are not Services, as nginx does.
func routesOf(ing *Ingress) iter.Seq[route] {
	return func(yield func(route) bool) {
		for i, rule := range ing.Spec.Rules {
			if rule.HTTP == nil {
				continue
			}
			for j, path := range rule.HTTP.Paths {
				service := path.Backend.Service
				if service != nil && !yield(route{ing, i, j, locationOf(rule.Host, path), upstream(*service)}) {
					return
				}
			}
		}
		backend := ing.Spec.DefaultBackend
		if backend != nil && backend.Service != nil {
			yield(route{ing: ing, location: location{isDefaultBackend: true}, upstream: upstream(*backend.Service)})
		}
	}
}

func locationOf(host string, path httpPath) location {
	pathType := ptr.Deref(path.PathType, networkingv1.PathTypePrefix)
	return location{host: host, path: cmp.Or(path.Path, "/"), isExact: pathType == networkingv1.PathTypeExact}
}

func routesTo(ing *Ingress, service string) bool {
	for r := range routesOf(ing) {
		if r.upstream.Name == service {
			return true
		}
	}
	return false
}

// classOf returns "" for an Ingress that leaves its class to the cluster's default.
func classOf(ing *Ingress) string {
	if ing.Spec.IngressClassName != nil {
		return *ing.Spec.IngressClassName
	}
	return ing.Annotations[classKey]
}

// compareAge sorts Ingresses in the order in which nginx reads them: the oldest
// first, and then the greater name. An Ingress that is not yet stored comes last.
func compareAge(a, b *Ingress) int {
	aIsStored := !a.CreationTimestamp.IsZero()
	bIsStored := !b.CreationTimestamp.IsZero()
	switch {
	case aIsStored && !bIsStored:
		return -1
	case bIsStored && !aIsStored:
		return 1
	default:
		return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), strings.Compare(b.Name, a.Name))
	}
}

func isOlder(a, b *Ingress) bool { return compareAge(a, b) < 0 }
