package spec

import (
	"cmp"
	"encoding/json"
	"math"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/noclobber/noclobber/gatewayroute/internal/match"
	"github.com/noclobber/noclobber/internal/fault"
)

// Read reads as much of a route as it can, and notes the rest in Faults.
func Read(object map[string]any) *Route {
	var r reader
	metadata := r.object(object["metadata"], "metadata")
	r.object(metadata["annotations"], "metadata.annotations")
	route := &Route{
		Kind:      r.text(object["kind"], "kind"),
		Namespace: r.text(metadata["namespace"], "metadata.namespace"),
		Name:      r.text(metadata["name"], "metadata.name"),
		object:    object,
	}

	rules := r.list(r.object(object["spec"], "spec")["rules"], "spec.rules")
	route.Rules = make([]Rule, len(rules))
	for i, raw := range rules {
		route.Rules[i] = r.rule(route, raw, i)
	}
	route.Faults = r.faults
	return route
}

// A reader collects faults. It keeps its position as a stack of list entries,
// and builds a path from them only for a fault.
type reader struct {
	position [3]listEntry
	depth    int
	faults   []error
}

type listEntry struct {
	list  string
	index int
}

func (r *reader) enter(list string, index int) {
	r.position[r.depth] = listEntry{list, index}
	r.depth++
}

func (r *reader) leave() { r.depth-- }

// fail notes a fault in a member of the current entry or, without a name, in the entry itself.
func (r *reader) fail(name, want string) {
	var path *field.Path
	for _, entry := range r.position[:r.depth] {
		path = path.Child(entry.list).Index(entry.index)
	}
	if name != "" {
		path = path.Child(name)
	}
	r.faults = append(r.faults, fault.Invalid(path, "write %s here", want))
}

func (r *reader) object(value any, name string) map[string]any {
	fields, isMap := value.(map[string]any)
	if !isMap && value != nil {
		r.fail(name, "a map")
	}
	return fields
}

// entry is object for an entry of a list, which may not be null.
func (r *reader) entry(value any) map[string]any {
	fields := asMap(value)
	if fields == nil {
		r.fail("", "a map")
	}
	return fields
}

func (r *reader) list(value any, name string) []any {
	items, isList := value.([]any)
	if !isList && value != nil {
		r.fail(name, "a list")
	}
	return items
}

func (r *reader) text(value any, name string) string {
	text, isText := value.(string)
	if !isText && value != nil {
		r.fail(name, "a string")
	}
	return text
}

// number takes a whole number of any type that a JSON or YAML decoder gives.
func (r *reader) number(value any, name string) (number int32, isSet bool) {
	exact := math.NaN()
	switch typed := value.(type) {
	case nil:
		return 0, false
	case int64:
		exact = float64(typed)
	case int32:
		exact = float64(typed)
	case int:
		exact = float64(typed)
	case float64:
		exact = typed
	case json.Number:
		parsed, err := typed.Float64()
		if err == nil {
			exact = parsed
		}
	}
	if exact != math.Trunc(exact) || exact < 0 || exact > math.MaxInt32 {
		r.fail(name, "a whole number from 0 up, without quotes,")
		return 0, false
	}
	return int32(exact), true
}

func (r *reader) rule(route *Route, raw any, index int) Rule {
	r.enter("spec.rules", index)
	defer r.leave()
	fields := r.entry(raw)
	rule := Rule{Index: index, Name: r.text(fields["name"], "name"), raw: raw}

	refs := r.list(fields["backendRefs"], "backendRefs")
	rule.Refs = make([]Ref, len(refs))
	for i, ref := range refs {
		r.enter("backendRefs", i)
		rule.Refs[i] = r.ref(route, ref)
		r.leave()
	}

	var matches []any
	if route.HasMatches() {
		matches = r.list(fields["matches"], "matches")
	}
	if len(matches) == 0 {
		rule.Matches = []match.Match{r.match(route, nil)}
		return rule
	}
	rule.Matches = make([]match.Match, len(matches))
	for i, entry := range matches {
		r.enter("matches", i)
		rule.Matches[i] = r.match(route, r.entry(entry))
		r.leave()
	}
	return rule
}

func (r *reader) ref(route *Route, raw any) Ref {
	fields := r.entry(raw)
	backend := Backend{
		Group:     r.text(fields["group"], "group"),
		Kind:      r.text(fields["kind"], "kind"),
		Name:      asText(fields["name"]),
		Namespace: r.text(fields["namespace"], "namespace"),
	}
	if backend.Name == "" && fields != nil {
		r.fail("name", "the backend's name")
	}
	backend.Port, _ = r.number(fields["port"], "port")

	ref := Ref{Backend: backend.In(route.Namespace), Filters: fields["filters"], raw: raw}
	ref.Weight, ref.HasWeight = r.number(fields["weight"], "weight")
	if !ref.HasWeight {
		ref.Weight = 1
	}
	return ref
}

func (r *reader) match(route *Route, fields map[string]any) match.Match {
	m := match.Match{Headers: r.conditions(fields["headers"], "headers")}
	switch route.Kind {
	case HTTPRoute:
		path := r.object(fields["path"], "path")
		m.Path.Type = cmp.Or(r.text(path["type"], "path.type"), match.PathPrefix)
		m.Path.Value = cmp.Or(r.text(path["value"], "path.value"), "/")
		m.Method = optional(match.Exact, r.text(fields["method"], "method"))
		m.Query = r.conditions(fields["queryParams"], "queryParams")
	case GRPCRoute:
		method := r.object(fields["method"], "method")
		matchType := cmp.Or(r.text(method["type"], "method.type"), match.Exact)
		m.Service = optional(matchType, r.text(method["service"], "method.service"))
		m.Method = optional(matchType, r.text(method["method"], "method.method"))
	}
	return m
}

func optional(matchType, value string) match.Condition {
	if value == "" {
		return match.Condition{}
	}
	return match.Condition{Type: matchType, Value: value}
}

func (r *reader) conditions(value any, name string) []match.Condition {
	var conditions []match.Condition
	for i, entry := range r.list(value, name) {
		r.enter(name, i)
		fields := r.entry(entry)
		conditions = append(conditions, match.Condition{
			Name:  r.text(fields["name"], "name"),
			Type:  cmp.Or(r.text(fields["type"], "type"), match.Exact),
			Value: r.text(fields["value"], "value"),
		})
		r.leave()
	}
	return conditions
}
