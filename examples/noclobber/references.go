package main

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"

	"github.com/noclobber/noclobber/albaction"
)

// actionPort is the port name of a backend that uses an ALB action.
const actionPort = "use-annotation"

// backendsOf returns the Service backends of an Ingress, the default one included.
func backendsOf(ing *networkingv1.Ingress) []*networkingv1.IngressServiceBackend {
	var backends []*networkingv1.IngressServiceBackend
	if ing.Spec.DefaultBackend != nil {
		backends = append(backends, ing.Spec.DefaultBackend.Service)
	}
	for _, rule := range ing.Spec.Rules {
		if rule.HTTP == nil {
			continue
		}
		for _, path := range rule.HTTP.Paths {
			backends = append(backends, path.Backend.Service)
		}
	}
	return slices.DeleteFunc(backends, func(backend *networkingv1.IngressServiceBackend) bool { return backend == nil })
}

func classOf(ing *networkingv1.Ingress) string {
	class := ing.Annotations["kubernetes.io/ingress.class"]
	if class == "" && ing.Spec.IngressClassName != nil {
		return *ing.Spec.IngressClassName
	}
	return class
}

// mayBeALB is false for an Ingress of another class that shows no sign of the load balancer controller.
func mayBeALB(ing *networkingv1.Ingress) bool {
	class := classOf(ing)
	usesAction := func(backend *networkingv1.IngressServiceBackend) bool { return backend.Port.Name == actionPort }
	if class == "" || strings.Contains(class, "alb") || slices.ContainsFunc(backendsOf(ing), usesAction) {
		return true
	}
	// A chart often writes the annotations of both controllers, whichever it is set to use.
	if strings.Contains(class, "nginx") {
		return false
	}
	for key := range ing.Annotations {
		if strings.HasPrefix(key, albaction.DefaultPrefix+"/") {
			return true
		}
	}
	return false
}

// textsInActions returns every string in the ALB actions of an Ingress. The
// names of their Services are among those, even if an action has a fault.
func textsInActions(ing *networkingv1.Ingress) []string {
	var texts []string
	for key, text := range ing.Annotations {
		var action any
		if strings.Contains(key, "/actions.") && json.Unmarshal([]byte(text), &action) == nil {
			texts = appendTexts(texts, action)
		}
	}
	return texts
}

// possibleServices returns every name by which the Ingresses may refer to a Service.
func possibleServices(ingresses ...*networkingv1.Ingress) []string {
	var names []string
	for _, ing := range ingresses {
		names = append(names, textsInActions(ing)...)
		for _, backend := range backendsOf(ing) {
			names = append(names, backend.Name)
		}
	}
	return names
}

// appendTexts appends every string value in decoded JSON.
func appendTexts(texts []string, value any) []string {
	switch typed := value.(type) {
	case string:
		return append(texts, typed)
	case map[string]any:
		return appendTexts(texts, slices.Collect(maps.Values(typed)))
	case []any:
		for _, inner := range typed {
			texts = appendTexts(texts, inner)
		}
	}
	return texts
}

// specMentions reports whether one of the names is a value in the document's
// spec. That tells if a document concerns a job even when it cannot be decoded.
func specMentions(d *document, names ...string) bool {
	var top struct {
		Spec any `json:"spec"`
	}
	d.peek(&top)
	return slices.ContainsFunc(appendTexts(nil, top.Spec), func(text string) bool { return slices.Contains(names, text) })
}

// routeUses reports whether a rule of the route has one of these Services of its own namespace.
func routeUses(d *document, services ...string) bool {
	var route struct {
		Spec struct {
			Rules []struct {
				BackendRefs []corev1.ObjectReference `json:"backendRefs"`
			} `json:"rules"`
		} `json:"spec"`
	}
	if !d.peek(&route) {
		return specMentions(d, services...)
	}
	for _, rule := range route.Spec.Rules {
		for _, ref := range rule.BackendRefs {
			isService := ref.Kind == "" || ref.Kind == "Service"
			isLocal := ref.Namespace == "" || ref.Namespace == d.namespace
			if isService && isLocal && slices.Contains(services, ref.Name) {
				return true
			}
		}
	}
	return false
}

// ingressUses reports whether the Ingress has a backend of one of these names.
func ingressUses(d *document, names ...string) bool {
	var ing networkingv1.Ingress
	if ingressType.decode(d, &ing) != nil {
		return specMentions(d, names...)
	}
	return slices.ContainsFunc(backendsOf(&ing), func(backend *networkingv1.IngressServiceBackend) bool {
		return slices.Contains(names, backend.Name)
	})
}
