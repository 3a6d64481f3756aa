package gatewaymodel

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// This file says where a request goes, by the Gateway API specification. It
// shares no code with gatewayroute, and reads only stored routes, which have
// their defaults.

type route struct {
	Kind     string
	Metadata struct{ Name, CreationTimestamp string }
	Spec     struct {
		Hostnames []string
		Rules     []rule
	}
}

type rule struct {
	Matches []ruleMatch
	Filters []struct {
		RequestHeaderModifier struct{ Set []condition }
	}
	Timeouts    map[string]string
	BackendRefs []backendRef
}

type ruleMatch struct {
	Path condition
	// Method is a string in an HTTPRoute, and a grpcMethod in a GRPCRoute.
	Method      json.RawMessage
	Headers     []condition
	QueryParams []condition
}

type grpcMethod struct{ Service, Method string }

type condition struct{ Type, Name, Value string }

type backendRef struct {
	Kind, Namespace, Name string
	Port, Weight          int
	Filters               json.RawMessage
}

func decode(object *unstructured.Unstructured) route {
	text, err := object.MarshalJSON()
	must(err)
	var decoded route
	must(json.Unmarshal(text, &decoded))
	return decoded
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}

// mark returns the value of the filter by which the generator tells rules apart. A copy has its base's.
func (r rule) mark() string {
	if len(r.Filters) == 0 {
		return ""
	}
	return r.Filters[0].RequestHeaderModifier.Set[0].Value
}

// service returns the ref of a Service in the route's own namespace, or nil.
func (r rule) service(name string) *backendRef {
	for i, ref := range r.BackendRefs {
		if ref.Name == name && ref.Kind == "Service" && ref.Namespace == "" {
			return &r.BackendRefs[i]
		}
	}
	return nil
}

func (r rule) weightOf(names ...string) int {
	sum := 0
	for _, name := range names {
		ref := r.service(name)
		if ref != nil {
			sum += ref.Weight
		}
	}
	return sum
}

func (r rule) totalWeight() int {
	sum := 0
	for _, ref := range r.BackendRefs {
		sum += ref.Weight
	}
	return sum
}

type request struct {
	Host, Path, Method string
	GRPC               grpcMethod
	// Headers has names in lower case.
	Headers, Query map[string]string
}

func (c condition) accepts(value string, isPresent bool) bool {
	if c.Type == "RegularExpression" {
		return isPresent && regexp.MustCompile("^(?:"+c.Value+")$").MatchString(value)
	}
	return isPresent && value == c.Value
}

// score returns the criteria of precedence in their order, or nil if the match does not select the request.
func (m ruleMatch) score(kind string, req request) []int {
	for _, header := range m.Headers {
		value, isPresent := req.Headers[strings.ToLower(header.Name)]
		if !header.accepts(value, isPresent) {
			return nil
		}
	}
	if kind == "GRPCRoute" {
		return m.grpcScore(req)
	}
	for _, parameter := range m.QueryParams {
		value, isPresent := req.Query[parameter.Name]
		if !parameter.accepts(value, isPresent) {
			return nil
		}
	}
	hasMethod := 0
	if m.Method != nil {
		hasMethod = 1
		if string(m.Method) != `"`+req.Method+`"` {
			return nil
		}
	}
	switch {
	case m.Path.Type == "Exact" && req.Path == m.Path.Value:
		return []int{1, 0, hasMethod, len(m.Headers), len(m.QueryParams)}
	case m.Path.Type == "PathPrefix" && (m.Path.Value == "/" || strings.HasPrefix(req.Path+"/", m.Path.Value+"/")):
		return []int{0, len(m.Path.Value), hasMethod, len(m.Headers), len(m.QueryParams)}
	default:
		return nil
	}
}

func (m ruleMatch) grpcScore(req request) []int {
	var method grpcMethod
	if m.Method != nil {
		must(json.Unmarshal(m.Method, &method))
	}
	if (method.Service != "" && method.Service != req.GRPC.Service) || (method.Method != "" && method.Method != req.GRPC.Method) {
		return nil
	}
	return []int{len(method.Service), len(method.Method), len(m.Headers)}
}

// winner returns the rule that gets a request among routes of one kind, or nil.
func winner(routes []route, req request) *rule {
	routes = slices.Clone(routes)
	slices.SortFunc(routes, func(a, b route) int {
		return strings.Compare(a.Metadata.CreationTimestamp+a.Metadata.Name, b.Metadata.CreationTimestamp+b.Metadata.Name)
	})
	var best *rule
	var bestScore []int
	for _, candidate := range routes {
		if !slices.Contains(candidate.Spec.Hostnames, req.Host) {
			continue
		}
		for i, r := range candidate.Spec.Rules {
			matches := r.Matches
			if len(matches) == 0 {
				matches = []ruleMatch{{}}
			}
			for _, m := range matches {
				score := m.score(candidate.Kind, req)
				if slices.Compare(score, bestScore) > 0 {
					best = &candidate.Spec.Rules[i]
					bestScore = score
				}
			}
		}
	}
	return best
}
