package gatewaymodel

import (
	"errors"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// StandIn is a Server that fills in the API's defaults and knows a few of its limits.
type StandIn struct {
	// DropsRuleNames makes it act like the standard CRDs of Gateway API v1.3.
	DropsRuleNames bool
}

// Store returns a copy of the route with defaults.
func (s StandIn) Store(route *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	stored := route.DeepCopy()
	rules := entries(stored.Object["spec"].(fields), "rules")
	if len(rules) > 16 {
		return nil, errors.New("more than 16 rules")
	}
	names := map[any]bool{}
	for _, r := range rules {
		if s.DropsRuleNames {
			delete(r, "name")
		}
		if r["name"] != nil && names[r["name"]] {
			return nil, errors.New("a rule name is repeated")
		}
		names[r["name"]] = true
		err := errors.Join(defaultBackends(r), defaultMatches(stored.GetKind(), r))
		if err != nil {
			return nil, err
		}
	}
	return stored, nil
}

func entries(parent fields, key string) []fields {
	list, _ := parent[key].([]any)
	var found []fields
	for _, entry := range list {
		found = append(found, entry.(fields))
	}
	return found
}

func setDefault(object fields, key string, value any) {
	if object[key] == nil {
		object[key] = value
	}
}

func defaultBackends(r fields) error {
	for _, ref := range entries(r, "backendRefs") {
		setDefault(ref, "group", "")
		setDefault(ref, "kind", "Service")
		setDefault(ref, "weight", int64(1))
		if ref["kind"] == "Service" && ref["port"] == nil {
			return errors.New("a Service has no port")
		}
	}
	return nil
}

func defaultMatches(kind string, r fields) error {
	if kind == "HTTPRoute" {
		setDefault(r, "matches", []any{fields{}})
	}
	for _, m := range entries(r, "matches") {
		if kind == "HTTPRoute" {
			setDefault(m, "path", fields{})
			setDefault(m["path"].(fields), "type", "PathPrefix")
			setDefault(m["path"].(fields), "value", "/")
		} else if m["method"] != nil {
			setDefault(m["method"].(fields), "type", "Exact")
		}
		for _, parameter := range entries(m, "queryParams") {
			setDefault(parameter, "type", "Exact")
		}
		names := map[string]bool{}
		for _, header := range entries(m, "headers") {
			setDefault(header, "type", "Exact")
			name := strings.ToLower(header["name"].(string))
			if names[name] {
				return errors.New("a header name is repeated")
			}
			names[name] = true
		}
	}
	return nil
}
