package check

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"

	"github.com/noclobber/noclobber/albaction/internal/conditions"
	"github.com/noclobber/noclobber/albaction/internal/rules"
)

// A match is what the rule of a path asks of a request, as far as header routes care.
type match struct {
	host, path string
	// isPrefix tells the Prefix path /a from the Exact one.
	isPrefix bool
	// headers is empty if the rule has no header condition.
	headers string
}

// A headerSet holds the header conditions of one subject, in the form of match.headers.
type headerSet struct {
	all string
	// subsets are the sets that lack at least one of the conditions.
	subsets []string
}

// checkHeaderRoutes compares each path that has a header condition with its
// base, whether or not a record lists it. The base is the nearest later path
// that matches the same, but for some of the headers.
func (c *checker) checkHeaderRoutes() {
	headers := c.headerSets()
	if len(headers) == 0 {
		return
	}
	paths := pathsByPriority(c.ing)
	firstOpen := c.firstOpenPaths(paths)

	nearest := make(map[match]int, len(paths))
	for i, backend := range slices.Backward(paths) {
		set := headers[backend.Service.Name]
		m := matchOf(backend)
		open, hasOpen := firstOpen[m]

		base := len(paths)
		for _, subset := range set.subsets {
			m.headers = subset
			index, exists := nearest[m]
			if exists {
				base = min(base, index)
			}
		}
		m.headers = set.all
		nearest[m] = i

		if base < len(paths) {
			c.checkRouteLogin(backend, paths[base])
		} else if set.all != "" && hasOpen && open < i {
			c.findings.Add(CodeUnreachableRoute, backend.Field(),
				"%q comes first and takes all requests on this path, so the header route %q gets none; put the route first, with the same pathType",
				paths[open].Service.Name, backend.Service.Name)
		}
	}
}

// firstOpenPaths returns the index of the first path that forwards all requests of each match.
func (c *checker) firstOpenPaths(paths []rules.Backend) map[match]int {
	first := make(map[match]int, len(paths))
	for i, backend := range slices.Backward(paths) {
		s := c.subjects[backend.Service.Name]
		forwards := backend.Action() == "" || len(s.groups) > 0
		if forwards && s.conditionsKey == "" {
			first[matchOf(backend)] = i
		}
	}
	return first
}

// matchOf leaves the headers empty.
func matchOf(backend rules.Backend) match {
	path := backend.Path.Path
	isPrefix := conditions.TypeOf(backend.Path) == networkingv1.PathTypePrefix
	if path == "" || (isPrefix && path == "/") {
		return match{host: backend.Host, path: "/*"}
	}
	if isPrefix {
		path = strings.TrimSuffix(path, "/")
	}
	return match{host: backend.Host, path: path, isPrefix: isPrefix}
}

// headerSets has an entry for each subject with a header condition.
func (c *checker) headerSets() map[string]headerSet {
	// AWS refuses a rule with more, and n conditions have 2^n subsets.
	const maxHeaders = 5
	sets := map[string]headerSet{}
	for name, s := range c.subjects {
		var headers []string
		for _, condition := range s.conditions {
			if condition.Field == conditions.FieldHeader {
				header := condition.Header
				headers = append(headers, fmt.Sprintf("%q%q%q", strings.ToLower(header.HeaderName), header.Values, header.RegexValues))
			}
		}
		if len(headers) > 0 && len(headers) <= maxHeaders {
			sets[name] = newHeaderSet(headers)
		}
	}
	return sets
}

func newHeaderSet(headers []string) headerSet {
	slices.Sort(headers)
	subsets := []string{""}
	for _, header := range headers {
		for _, without := range slices.Clone(subsets) {
			subsets = append(subsets, without+header)
		}
	}
	last := len(subsets) - 1
	return headerSet{all: subsets[last], subsets: subsets[:last]}
}

// pathsByPriority returns the paths in the order in which the load balancer tries
// them. Within a rule that is Exact, then Prefix, then ImplementationSpecific.
// Prefix paths also go by length, which does not matter among equal paths.
func pathsByPriority(ing *networkingv1.Ingress) []rules.Backend {
	rank := func(backend rules.Backend) int {
		order := [...]networkingv1.PathType{networkingv1.PathTypeExact, networkingv1.PathTypePrefix, networkingv1.PathTypeImplementationSpecific}
		return slices.Index(order[:], conditions.TypeOf(backend.Path))
	}
	backends := slices.Collect(rules.Backends(ing))
	end := 0
	for _, rule := range ing.Spec.Rules {
		if rule.HTTP == nil {
			continue
		}
		start := end
		for _, path := range rule.HTTP.Paths {
			if path.Backend.Service != nil {
				end++
			}
		}
		slices.SortStableFunc(backends[start:end], func(a, b rules.Backend) int { return cmp.Compare(rank(a), rank(b)) })
	}
	return backends[:end]
}
