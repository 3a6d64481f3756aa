// Package keys reads the annotations of one Ingress as ingress-nginx does.
//
// A key is a whole annotation key, and a name is a key without its prefix.
package keys

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"
)

// DefaultPrefix is the prefix that nginx reads unless it is configured otherwise.
const DefaultPrefix = "nginx.ingress.kubernetes.io"

// Class is the key that names an Ingress's class if spec.ingressClassName does not.
const Class = "kubernetes.io/ingress.class"

// These are the names of nginx's canary keys.
const (
	Canary        = "canary"
	Weight        = "canary-weight"
	Total         = "canary-weight-total"
	Header        = "canary-by-header"
	HeaderValue   = "canary-by-header-value"
	HeaderPattern = "canary-by-header-pattern"
	Cookie        = "canary-by-cookie"
)

// RuleNames are the names of the keys that send requests to a canary at any weight.
var RuleNames = []string{Header, HeaderValue, HeaderPattern, Cookie}

// IsKnown reports whether name is the name of one of nginx's canary keys.
func IsKnown(name string) bool {
	return name == Canary || name == Weight || name == Total || slices.Contains(RuleNames, name)
}

// Prefix is the annotation prefix that one nginx reads.
type Prefix struct {
	withSlash string
	// canaryKey is built once, because it is looked up on many Ingresses.
	canaryKey string
}

// NewPrefix accepts a prefix with or without its slash. An empty one stands for [DefaultPrefix].
func NewPrefix(prefix string) Prefix {
	if prefix == "" {
		prefix = DefaultPrefix
	}
	withSlash := strings.TrimSuffix(prefix, "/") + "/"
	return Prefix{withSlash: withSlash, canaryKey: withSlash + Canary}
}

// String returns the prefix with its slash.
func (p Prefix) String() string { return p.withSlash }

// Key puts the prefix ahead of a name.
func (p Prefix) Key(name string) string { return p.withSlash + name }

// Name returns what follows the prefix in a key. It returns "" if the key has another prefix.
func (p Prefix) Name(key string) string {
	name, hasPrefix := strings.CutPrefix(key, p.withSlash)
	if !hasPrefix {
		return ""
	}
	return name
}

// IsCanaryKey reports whether the key has this prefix, and a name that begins with "canary".
func (p Prefix) IsCanaryKey(key string) bool {
	return strings.HasPrefix(p.Name(key), Canary)
}

// IsCanary reports whether an nginx that reads this prefix takes ing for a canary.
func (p Prefix) IsCanary(ing *networkingv1.Ingress) bool {
	return IsTrue(ing.Annotations[p.canaryKey])
}

// OrWeighted returns a prefix under which ing is a canary and has a weight.
// It returns p if p is such a prefix, and also if there is none.
func (p Prefix) OrWeighted(ing *networkingv1.Ingress) Prefix {
	_, hasWeight := ing.Annotations[p.Key(Weight)]
	if hasWeight && p.IsCanary(ing) {
		return p
	}
	for _, key := range slices.Sorted(maps.Keys(ing.Annotations)) {
		other, isWeight := strings.CutSuffix(key, "/"+Weight)
		if isWeight && NewPrefix(other).IsCanary(ing) {
			return NewPrefix(other)
		}
	}
	return p
}

// IsTrue reads a boolean as nginx does: any other value is false.
func IsTrue(value string) bool {
	if value == "" {
		return false // ParseBool would allocate an error for this, the commonest case.
	}
	flag, err := strconv.ParseBool(value)
	return err == nil && flag
}
