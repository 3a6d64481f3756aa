package check

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/noclobber/noclobber/albaction/internal/rules"
	"github.com/noclobber/noclobber/internal/fault"
)

// An annotationKey is the key of an action, of conditions or of transforms.
type annotationKey struct {
	// text is the key as it is written.
	text string
	// infix is one of those of package rules, even where text misspells it.
	prefix, infix, name string
}

func (k annotationKey) path() *field.Path { return fault.Annotation(k.text) }

// parseKey also accepts an infix that has capitals or lacks its last s.
func parseKey(text string) (key annotationKey, ok bool) {
	prefix, rest, _ := strings.Cut(text, "/")
	word, name, hasName := strings.Cut(rest, ".")
	for _, infix := range [...]string{rules.ActionsInfix, rules.ConditionsInfix, rules.TransformsInfix} {
		plural := strings.Trim(infix, "/.")
		singular := strings.TrimSuffix(plural, "s")
		if hasName && (strings.EqualFold(word, plural) || strings.EqualFold(word, singular)) {
			return annotationKey{text: text, prefix: prefix, infix: infix, name: name}, true
		}
	}
	return annotationKey{}, false
}

// A prefixUse is what an Ingress has under one annotation prefix.
type prefixUse struct {
	// isRouted is true if a backend uses one of its actions.
	isRouted bool
	// isOwned is true if an ownership record lists one of its actions.
	isOwned bool
	// isOverruled is true if the default prefix has an action of the same name as one of its own.
	isOverruled bool
	// hasSettings is true if it has other annotations too, such as scheme.
	hasSettings bool
}

// keysInEffect returns the keys that the load balancer controller reads, with
// the default prefix first. It reports the keys that are mistyped.
//
// The controller's prefix is fixed, but a fork may have another. So another
// prefix is in effect if its actions are used, unless it looks like a mistake.
func (c *checker) keysInEffect() []annotationKey {
	keys, uses := c.readKeys()
	expectsDefault := expectsDefaultPrefix(c.ing)
	var inEffect []annotationKey
	for _, key := range keys {
		use := uses[key.prefix]
		isRead := key.prefix == rules.DefaultPrefix || use.isRouted || use.isOwned
		isMistyped := isMistypedPrefix(key.prefix, use, expectsDefault)
		hasSubject := c.subjects[key.name] != nil
		switch {
		case isMistyped && (hasSubject || isRead):
			c.reportIgnoredKey(key, rules.DefaultPrefix)
		case isRead && !strings.HasPrefix(key.text[len(key.prefix):], key.infix):
			c.reportIgnoredKey(key, key.prefix)
		case isRead:
			inEffect = append(inEffect, key)
		}
	}

	rank := func(key annotationKey) string { return strings.TrimPrefix(key.prefix, rules.DefaultPrefix) }
	slices.SortFunc(inEffect, func(a, b annotationKey) int {
		return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(a.text, b.text))
	})
	return inEffect
}

// readKeys returns the keys under any prefix, and the use of each prefix but the default.
func (c *checker) readKeys() ([]annotationKey, map[string]prefixUse) {
	var keys []annotationKey
	var argoKeys sets.Set[string]
	uses := map[string]prefixUse{}
	for text := range c.ing.Annotations {
		key, isKey := parseKey(text)
		if isKey {
			keys = append(keys, key)
		}
		prefix, _, _ := strings.Cut(text, "/")
		if prefix == rules.DefaultPrefix {
			continue
		}

		use := uses[prefix]
		use.hasSettings = use.hasSettings || !isKey
		if key.infix == rules.ActionsInfix {
			if argoKeys == nil {
				argoKeys = c.keysOfArgo()
			}
			s := c.subjects[key.name]
			use.isRouted = use.isRouted || (s != nil && s.usesAction)
			_, hasTwin := c.ing.Annotations[string(rules.KeyOf(rules.DefaultPrefix, key.name))]
			use.isOverruled = use.isOverruled || hasTwin
			use.isOwned = use.isOwned || argoKeys.Has(text) || c.ledger.OwnerOf(rules.ActionKey(text)) != ""
		}
		uses[prefix] = use
	}
	return keys, uses
}

func (c *checker) keysOfArgo() sets.Set[string] {
	keys := sets.New[string]()
	for owner := range sets.New(c.argo.Owners()...) {
		keys.Insert(c.argo.KeysOf(owner)...)
	}
	return keys
}

func isMistypedPrefix(prefix string, use prefixUse, expectsDefault bool) bool {
	if prefix == rules.DefaultPrefix {
		return false
	}
	isOtherController := slices.ContainsFunc(otherControllers, func(word string) bool { return strings.HasPrefix(prefix, word) })
	if isNearDefaultPrefix(prefix) || (isOtherController && use.isRouted) {
		return true
	}
	isDeliberate := use.hasSettings || (use.isOwned && !use.isOverruled)
	return !isDeliberate && (expectsDefault || strings.Contains(prefix, "kubernetes"))
}

// isNearDefaultPrefix reports whether the two differ only in capitals, or in
// one run of at most two characters.
func isNearDefaultPrefix(prefix string) bool {
	const maxDifference = 2
	typed := strings.ToLower(prefix)
	right := rules.DefaultPrefix
	for typed != "" && right != "" && typed[0] == right[0] {
		typed = typed[1:]
		right = right[1:]
	}
	for typed != "" && right != "" && typed[len(typed)-1] == right[len(right)-1] {
		typed = typed[:len(typed)-1]
		right = right[:len(right)-1]
	}
	return max(len(typed), len(right)) <= maxDifference
}

func (c *checker) reportIgnoredKey(key annotationKey, rightPrefix string) {
	c.findings.Add(CodeIgnoredAnnotation, key.path(),
		"the load balancer controller does not read this key, so the annotation has no effect; write %s", rightPrefix+key.infix+key.name)
}

// checkKeyLength applies the API server's limit on the part of a key after the slash.
func (c *checker) checkKeyLength(key annotationKey, code string) {
	const maxAfterSlash = 63
	maxName := maxAfterSlash - len(strings.TrimPrefix(key.infix, "/"))
	if len(key.name) > maxName {
		c.findings.Add(code, key.path(), "the API server refuses a key this long; use a name of at most %d characters", maxName)
	}
}
