package nginx

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/noclobber/noclobber/internal/ownership"
)

const (
	// DefaultPrefix is the annotation prefix that an empty one stands for.
	DefaultPrefix = "nginx.ingress.kubernetes.io"
	// RecordKey is the annotation that lists the keys and labels that an owner set on its canary.
	RecordKey = ownership.RecordKey
)

const classKey = "kubernetes.io/ingress.class"

// These are the names of nginx's canary keys, without the prefix.
const (
	nameCanary        = "canary"
	nameWeight        = "canary-weight"
	nameTotal         = "canary-weight-total"
	nameHeader        = "canary-by-header"
	nameHeaderValue   = "canary-by-header-value"
	nameHeaderPattern = "canary-by-header-pattern"
	nameCookie        = "canary-by-cookie"
)

// ruleNames are the keys that send requests to a canary at any weight.
var ruleNames = []string{nameHeader, nameHeaderValue, nameHeaderPattern, nameCookie}

// keyPrefix is the annotation prefix with its slash.
type keyPrefix string

func prefixOf(prefix string) keyPrefix {
	if prefix == "" {
		return DefaultPrefix + "/"
	}
	return keyPrefix(strings.TrimSuffix(prefix, "/") + "/")
}

func (p keyPrefix) key(name string) string { return string(p) + name }

// name returns what follows the prefix in a key. It returns "" if the key has another prefix.
func (p keyPrefix) name(key string) string {
	name, hasPrefix := strings.CutPrefix(key, string(p))
	if !hasPrefix {
		return ""
	}
	return name
}

// isCanaryKey reports whether the key's name begins with "canary".
func (p keyPrefix) isCanaryKey(key string) bool {
	return strings.HasPrefix(p.name(key), nameCanary)
}

// isAlwaysOwned reports whether the key belongs to a canary's owner even without a record.
func (p keyPrefix) isAlwaysOwned(key string) bool {
	return key == classKey || p.isCanaryKey(key)
}

// isCanary reports whether an nginx that reads this prefix takes ing for a canary.
func (p keyPrefix) isCanary(ing *Ingress) bool {
	return isTrue(ing.Annotations[p.key(nameCanary)])
}

// usedBy returns the prefix that a canary was made under. That is p, unless the
// owner has changed its prefix since.
func (p keyPrefix) usedBy(canary *Ingress) keyPrefix {
	_, hasWeight := canary.Annotations[p.key(nameWeight)]
	if hasWeight && p.isCanary(canary) {
		return p
	}
	for _, key := range slices.Sorted(maps.Keys(canary.Annotations)) {
		prefix, isWeight := strings.CutSuffix(key, "/"+nameWeight)
		if isWeight && prefixOf(prefix).isCanary(canary) {
			return prefixOf(prefix)
		}
	}
	return p
}

// isTrue reads a flag as nginx does: a value that is not a boolean is false.
func isTrue(value string) bool {
	if value == "" {
		return false // ParseBool would allocate an error for this, the commonest case.
	}
	flag, err := strconv.ParseBool(value)
	return err == nil && flag
}
