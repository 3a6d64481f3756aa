package spec

import (
	"reflect"
	"slices"

	"github.com/noclobber/noclobber/gatewayroute/internal/match"
)

// Copy describes a header rule: the whole of a base rule, with narrower matches
// and one backend.
type Copy struct {
	Base *Rule
	Name string
	// Matches[i] is Base.Matches[From[i]] with headers appended.
	Matches []match.Match
	From    []int
	// Target is the backend, and Filters are those of its ref.
	Target  Backend
	Filters any
}

// Build returns the rule, with the API server's defaults written out.
func (c *Copy) Build() Rule {
	matches := make([]any, len(c.Matches))
	for i := range c.Matches {
		matches[i] = c.buildMatch(i)
	}
	fields := with(c.Base.raw, "matches", matches)
	fields["name"] = c.Name
	rule := Rule{Index: c.Base.Index, Name: c.Name, Matches: c.Matches, raw: fields}
	return rule.WithRefs([]Ref{NewRef(c.Target, 1, c.Filters)})
}

func (c *Copy) buildMatch(i int) map[string]any {
	m := &c.Matches[i]
	base := c.baseMatch(i)
	fields := with(base, "headers", withTypes(base["headers"], m.Headers))
	if len(m.Query) > 0 {
		fields["queryParams"] = withTypes(base["queryParams"], m.Query)
	}
	if m.Path.Type != "" {
		path := with(base["path"], "type", m.Path.Type)
		path["value"] = m.Path.Value
		fields["path"] = path
	}
	grpcMethod := asMap(base["method"])
	if grpcMethod != nil && grpcMethod["type"] == nil {
		fields["method"] = with(grpcMethod, "type", match.Exact)
	}
	return fields
}

// baseMatch returns the base's match as it is written, or nil for a default match.
func (c *Copy) baseMatch(i int) map[string]any { return c.Base.writtenMatch(c.From[i]) }

func (r *Rule) writtenMatch(i int) map[string]any {
	matches := asList(asMap(r.raw)["matches"])
	if i >= len(matches) {
		return nil
	}
	return asMap(matches[i])
}

// withTypes writes conditions, of which the first are the entries of written.
func withTypes(written any, conditions []match.Condition) []any {
	entries := slices.Clone(asList(written))
	for i, condition := range conditions {
		if i < len(entries) {
			entries[i] = with(entries[i], "type", condition.Type)
		} else {
			entries = append(entries, conditionFields(condition))
		}
	}
	return entries
}

// IsBuilt reports whether rule is what Build returns, without building it. The
// rule may lack its name, since older API servers drop names.
func (c *Copy) IsBuilt(rule *Rule) bool {
	if (rule.Name != "" && rule.Name != c.Name) || len(rule.Refs) != 1 || len(rule.Matches) != len(c.Matches) {
		return false
	}
	ref := &rule.Refs[0]
	if ref.Backend != c.Target || ref.Weight != 1 || !SameValue(ref.Filters, c.Filters) {
		return false
	}
	for i := range c.Matches {
		if !c.Matches[i].Equal(&rule.Matches[i]) {
			return false
		}
		if !sameOtherMembers(c.baseMatch(i), rule.writtenMatch(i), "path", "method", "headers", "queryParams") {
			return false
		}
	}
	return sameOtherMembers(asMap(c.Base.raw), asMap(rule.raw), "name", "matches", "backendRefs")
}

// Lacks reports whether other has a setting, such as a timeout, that the rule does not have.
func (r *Rule) Lacks(other *Rule) bool {
	return !containsOtherMembers(asMap(r.raw), asMap(other.raw), "name", "matches", "backendRefs")
}

func sameOtherMembers(a, b map[string]any, skipped ...string) bool {
	return containsOtherMembers(a, b, skipped...) && containsOtherMembers(b, a, skipped...)
}

// containsOtherMembers reports whether whole has each member of part but the skipped ones.
func containsOtherMembers(whole, part map[string]any, skipped ...string) bool {
	for key, value := range part {
		if !slices.Contains(skipped, key) && !SameValue(value, whole[key]) {
			return false
		}
	}
	return true
}

// SameValue is reflect.DeepEqual for unstructured content, and several times faster.
func SameValue(a, b any) bool {
	switch typed := a.(type) {
	case nil, string, int64, bool:
		return a == b
	case map[string]any:
		other, isMap := b.(map[string]any)
		return isMap && len(typed) == len(other) && containsOtherMembers(other, typed)
	case []any:
		other, isList := b.([]any)
		return isList && slices.EqualFunc(typed, other, SameValue)
	default:
		return reflect.DeepEqual(a, b)
	}
}
