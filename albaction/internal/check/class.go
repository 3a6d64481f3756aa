package check

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/utils/ptr"

	"github.com/noclobber/noclobber/albaction/internal/ledger"
	"github.com/noclobber/noclobber/albaction/internal/rules"
)

// otherControllers are words in the usual class names and annotation prefixes
// of other ingress controllers.
var otherControllers = []string{
	"ambassador", "apisix", "appgw", "azure", "caddy", "cilium", "cloudflare-tunnel", "contour", "gce", "gke", "haproxy", "higress",
	"istio", "kong", "nginx", "ngrok", "openshift", "pomerium", "skipper", "tailscale", "traefik",
}

func namesOtherController(text string) bool {
	return slices.ContainsFunc(otherControllers, func(word string) bool { return strings.Contains(text, word) })
}

// isForOtherController reports whether the Ingress shows that the load balancer
// controller does not serve it. A class may have any name, and a cluster may have
// a default class, so an unknown class or no class shows nothing.
func (c *checker) isForOtherController() bool {
	ing := c.ing
	for backend := range rules.Backends(ing) {
		if backend.Action() != "" {
			return false
		}
	}
	if namesOtherController(classOf(ing)) {
		return true
	}
	if ing.Annotations[ledger.Key] != "" || c.expectsDefault {
		return false
	}
	for key := range ing.Annotations {
		prefix, _, _ := strings.Cut(key, "/")
		// Several controllers share the prefix ingress.kubernetes.io.
		if namesOtherController(prefix) || prefix == "ingress.kubernetes.io" {
			return true
		}
	}
	return false
}

// expectsDefaultPrefix reports whether the class or an annotation points to the
// load balancer controller as AWS releases it.
func expectsDefaultPrefix(ing *networkingv1.Ingress) bool {
	for key := range ing.Annotations {
		if strings.HasPrefix(key, rules.DefaultPrefix+"/") {
			return true
		}
	}
	class := classOf(ing)
	words := strings.FieldsFunc(class, func(r rune) bool { return !unicode.IsLetter(r) })
	return slices.Contains(words, "alb") || strings.Contains(class, "aws-load-balancer")
}

// classOf prefers the annotation to the field, as the load balancer controller does.
func classOf(ing *networkingv1.Ingress) string {
	class := cmp.Or(ing.Annotations["kubernetes.io/ingress.class"], ptr.Deref(ing.Spec.IngressClassName, ""))
	return strings.ToLower(class)
}
