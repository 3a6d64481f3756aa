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

// otherControllers are words in the usual class names of other ingress controllers.
var otherControllers = []string{
	"nginx", "traefik", "haproxy", "kong", "istio", "contour", "cilium", "apisix", "ambassador", "gce", "azure", "openshift", "tailscale",
}

// isForLoadBalancerController guesses who serves an Ingress. Only the cluster's
// IngressClass could say for sure, since a class may have any name.
func isForLoadBalancerController(ing *networkingv1.Ingress) bool {
	for backend := range rules.Backends(ing) {
		if backend.Action() != "" {
			return true
		}
	}
	class := classOf(ing)
	if slices.ContainsFunc(otherControllers, func(word string) bool { return strings.Contains(class, word) }) {
		return false
	}
	return ing.Annotations[ledger.Key] != "" || expectsDefaultPrefix(ing)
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
