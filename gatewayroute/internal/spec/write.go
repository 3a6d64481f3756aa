package spec

import (
	"cmp"
	"maps"
	"slices"

	"github.com/noclobber/noclobber/gatewayroute/internal/match"
	"github.com/noclobber/noclobber/internal/sizelimit"
)

// NewRef returns a ref with the API server's defaults written out. filters may be nil.
func NewRef(backend Backend, weight int32, filters any) Ref {
	fields := map[string]any{
		"group": backend.Group,
		"kind":  cmp.Or(backend.Kind, serviceKind),
		"name":  backend.Name,
	}
	if backend.Namespace != "" {
		fields["namespace"] = backend.Namespace
	}
	if backend.Port != 0 {
		fields["port"] = int64(backend.Port)
	}
	return Ref{Backend: backend, raw: fields}.WithWeight(weight).WithFilters(filters)
}

// WithWeight returns the ref with a weight.
func (r Ref) WithWeight(weight int32) Ref {
	r.Weight = weight
	r.HasWeight = true
	r.raw = with(r.raw, "weight", int64(weight))
	return r
}

// WithoutWeight returns the ref with its weight omitted.
func (r Ref) WithoutWeight() Ref {
	r.Weight = 1
	r.HasWeight = false
	r.raw = with(r.raw, "weight", nil)
	return r
}

// WithFilters returns the ref with other filters, or with none for nil.
func (r Ref) WithFilters(filters any) Ref {
	r.Filters = filters
	r.raw = with(r.raw, "filters", filters)
	return r
}

// WithRefs returns the rule with other backendRefs.
func (r Rule) WithRefs(refs []Ref) Rule {
	entries := make([]any, len(refs))
	for i := range refs {
		entries[i] = refs[i].raw
	}
	r.Refs = refs
	r.raw = with(r.raw, "backendRefs", entries)
	return r
}

// with returns a shallow copy of a map with one member set, or removed for nil.
func with(object any, key string, value any) map[string]any {
	fields := maps.Clone(asMap(object))
	if fields == nil {
		fields = map[string]any{}
	}
	if value == nil {
		delete(fields, key)
	} else {
		fields[key] = value
	}
	return fields
}

// CanAnnotate is false if setting an annotation would replace a malformed value.
func (r *Route) CanAnnotate() bool {
	return annotationsOf(r.object) != nil || asMap(r.object["metadata"])["annotations"] == nil
}

// AnnotationsSize is the size that the route's annotations would have with one of them set.
func (r *Route) AnnotationsSize(key, text string) int {
	annotations := map[string]string{}
	for name, value := range annotationsOf(r.object) {
		annotations[name] = asText(value)
	}
	annotations[key] = text
	return sizelimit.Size(annotations)
}

// SetRules replaces spec.rules in what [Route.Object] returns.
func (r *Route) SetRules(rules []Rule) {
	entries := make([]any, len(rules))
	for i := range rules {
		entries[i] = rules[i].raw
	}
	r.object = with(r.object, "spec", with(r.object["spec"], "rules", entries))
}

// SetAnnotation sets an annotation in what [Route.Object] returns. An empty text removes it.
func (r *Route) SetAnnotation(key, text string) {
	var value, annotations any
	if text != "" {
		value = text
	}
	edited := with(annotationsOf(r.object), key, value)
	if len(edited) > 0 {
		annotations = edited
	}
	r.object = with(r.object, "metadata", with(r.object["metadata"], "annotations", annotations))
}

// Object returns a deep copy of the route, with its edits.
func (r *Route) Object() map[string]any { return asMap(deepCopy(r.object)) }

// deepCopy is runtime.DeepCopyJSONValue without its panic on a type such as int.
func deepCopy(value any) any {
	switch typed := value.(type) {
	case map[string]any:
		fields := maps.Clone(typed)
		for key, member := range typed {
			fields[key] = deepCopy(member)
		}
		return fields
	case []any:
		items := slices.Clone(typed)
		for i, item := range typed {
			items[i] = deepCopy(item)
		}
		return items
	default:
		return value
	}
}

func conditionFields(condition match.Condition) map[string]any {
	return map[string]any{"name": condition.Name, "type": condition.Type, "value": condition.Value}
}
