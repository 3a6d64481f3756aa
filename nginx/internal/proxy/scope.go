package proxy

import (
	networkingv1 "k8s.io/api/networking/v1"

	"github.com/noclobber/noclobber/nginx/internal/keys"
)

// Scope names the Ingresses that can share an upstream.
type Scope struct {
	Namespace string
	// Class is "" for an Ingress that leaves its class to the cluster's default.
	Class string
}

// ScopeOf returns the scope of an Ingress. If it gives its class in both ways,
// spec.ingressClassName counts.
func ScopeOf(ing *networkingv1.Ingress) Scope {
	if ing.Spec.IngressClassName != nil {
		return Scope{Namespace: ing.Namespace, Class: *ing.Spec.IngressClassName}
	}
	return Scope{Namespace: ing.Namespace, Class: ing.Annotations[keys.Class]}
}

// ByScope groups Ingresses, and leaves out nil ones.
func ByScope(ingresses []*networkingv1.Ingress) map[Scope][]*networkingv1.Ingress {
	groups := map[Scope][]*networkingv1.Ingress{}
	for _, ing := range ingresses {
		if ing != nil {
			scope := ScopeOf(ing)
			groups[scope] = append(groups[scope], ing)
		}
	}
	return groups
}
