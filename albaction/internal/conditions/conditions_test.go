package conditions_test

import (
	"fmt"
	"strings"
	"testing"

	networkingv1 "k8s.io/api/networking/v1"

	"github.com/noclobber/noclobber/albaction/internal/conditions"
	"github.com/noclobber/noclobber/albaction/internal/rules"
	"github.com/noclobber/noclobber/internal/jsonedit"
	"github.com/noclobber/noclobber/internal/testkit"
)

func ExampleRefusals() {
	prefix := networkingv1.PathTypePrefix
	backend := rules.Backend{Host: "shop.example.com", Path: &rules.Path{Path: "/cart", PathType: &prefix}}
	headers := conditions.ForHeaders(map[string][]string{"X-Group": {"a", "b", "c"}})

	fmt.Println(conditions.Refusals(&networkingv1.Ingress{}, rules.KeyOf("", "shop"), headers, backend))
	// Output: [the rule has 6 condition values, counting its host and path, and AWS allows 5; use fewer]
}

func condition(field, config, members string) string {
	return fmt.Sprintf(`{"field":%q,%q:{%s}}`, field, config, members)
}

func host(members string) string   { return condition("host-header", "hostHeaderConfig", members) }
func path(members string) string   { return condition("path-pattern", "pathPatternConfig", members) }
func source(members string) string { return condition("source-ip", "sourceIpConfig", members) }
func query(members string) string  { return condition("query-string", "queryStringConfig", members) }
func method(members string) string {
	return condition("http-request-method", "httpRequestMethodConfig", members)
}

func header(members string) string {
	return condition("http-header", "httpHeaderConfig", `"httpHeaderName":"X-A",`+members)
}

func read(elements string) ([]conditions.Condition, error) {
	return conditions.Read(map[string]string{"key": "[" + elements + "]"}, "key")
}

func TestReadRefuses(t *testing.T) {
	for name, c := range map[string]struct{ elements, want string }{
		"not JSON":                 {"{", "not a JSON array"},
		"a number as a value":      {header(`"values":[1]`), "not a JSON array"},
		"no values":                {host(`"values":[]`), "hostHeaderConfig"},
		"another field's config":   {condition("host-header", "pathPatternConfig", `"values":["/"]`), "hostHeaderConfig"},
		"values and regexValues":   {path(`"values":["/"],"regexValues":["a"]`), "never both"},
		"only a regex on a method": {method(`"regexValues":["GET"]`), "with values"},
		"only a regex on a source": {source(`"regexValues":["10"]`), "with values"},
		"a pair without a value":   {query(`"values":[{"key":"a"}]`), "each pair"},
		"the second condition":     {host(`"values":["a"]`) + "," + path(""), "[key][1]"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := read(c.elements)
			testkit.Refused(t, err, c.want)
		})
	}
}

func TestRefusals(t *testing.T) {
	const specific = networkingv1.PathTypeImplementationSpecific
	const prefix = networkingv1.PathTypePrefix
	const oneSource = `"values":["192.0.2.0/24"]`
	long := strings.Repeat("a", 129)
	for name, c := range map[string]struct {
		elements, host, path string
		pathType             networkingv1.PathType
		useRegex             string
		// want is a part of the only refusal, or empty if there is none.
		want string
	}{
		"five values in one condition": {elements: header(`"values":["1","2","3","4","5"]`), pathType: specific},
		"a host and a Prefix path":     {elements: header(`"values":["1","2","3"]`), host: "h", path: "/a", pathType: prefix, want: "6 condition values"},
		"the Prefix path / is one":     {elements: header(`"values":["1","2","3"]`), host: "h", path: "/", pathType: prefix},
		"an unknown field is dropped":  {elements: condition("Host", "hostHeaderConfig", `"values":["","","","","",""]`), pathType: specific},
		"six wildcards":                {elements: header(`"values":["*a*?","*"]`), host: "*.h", path: "/", pathType: prefix},
		"seven wildcards":              {elements: query(`"values":[{"key":"*?","value":"*a*?"}]`), host: "*.h", path: "/", pathType: prefix, want: "7 wildcards"},
		"escaped in a query string":    {elements: query(`"values":[{"value":"\\*\\*\\*\\*\\?\\?\\?"}]`), pathType: specific},
		"a regex has no wildcards":     {elements: header(`"regexValues":["a*b*c*d*e*f*g*"]`), pathType: specific},

		"a wildcard in a Prefix path": {path: "/*", pathType: prefix, want: "cannot hold * or ?"},
		"an unknown path type":        {path: "/", pathType: "prefix", want: `"prefix" is unknown`},
		"a regex host alone":          {elements: host(`"regexValues":["a"]`), pathType: specific},
		"a regex host on a host":      {elements: host(`"regexValues":["a"]`), host: "h", pathType: specific, want: "a regex host"},
		"a regex on a plain path":     {elements: path(`"regexValues":["a"]`), path: "/a", pathType: specific, want: "a regex path"},
		"values on a regex path":      {elements: path(`"values":["/b"]`), path: "/a", pathType: specific, useRegex: "true", want: "a regex path"},
		"Prefix is never a regex":     {elements: path(`"values":["/b"]`), path: "/a", pathType: prefix, useRegex: "true"},
		"regex paths turned off":      {elements: path(`"values":["/b"]`), path: "/a", pathType: specific, useRegex: "False"},
		"not a boolean":               {path: "/a", pathType: specific, useRegex: "yes", want: "not a boolean"},
		"a long regex path":           {path: "/" + long, pathType: specific, useRegex: "true", want: "a regex of 1 to 128"},
		"a long regex":                {elements: header(`"regexValues":["` + long + `"]`), pathType: specific, want: "a regex of 1 to 128"},
		"a lookahead":                 {elements: header(`"regexValues":["^(?!a)"]`), pathType: specific, want: "no lookahead"},
		"an optional bracket":         {elements: header(`"regexValues":["\\(?!"]`), pathType: specific},

		"two source conditions": {elements: source(oneSource) + "," + source(oneSource), pathType: specific, want: "one source-ip condition"},
		"two host conditions":   {elements: host(`"values":["a"]`) + "," + host(`"values":["b"]`), pathType: specific},
		"a bare address":        {elements: source(`"values":["192.0.2.1"]`), pathType: specific, want: "CIDR"},
		"an IPv6 range":         {elements: source(`"values":["2001:db8::/32"]`), pathType: specific},
		"a lower-case method":   {elements: method(`"values":["get"]`), pathType: specific, want: "capital letters"},
		"an empty host":         {elements: host(`"values":[""]`), pathType: specific, want: "1 to 128"},
		"a long query key":      {elements: query(`"values":[{"key":"` + long + `","value":"a"}]`), pathType: specific, want: "1 to 128"},
	} {
		t.Run(name, func(t *testing.T) {
			ing := &networkingv1.Ingress{}
			if c.useRegex != "" {
				ing.Annotations = map[string]string{"x.io/use-regex-path-match": c.useRegex}
			}
			list, err := read(c.elements)
			testkit.OK(t, err)
			backend := rules.Backend{Host: c.host, Path: &rules.Path{Path: c.path, PathType: &c.pathType}}

			got := conditions.Refusals(ing, rules.KeyOf("x.io", "shop"), list, backend)
			if c.want == "" {
				testkit.Equal(t, "", strings.Join(got, "\n"))
			} else if len(got) != 1 || !strings.Contains(got[0], c.want) {
				t.Errorf("want one refusal with %q, got %q", c.want, got)
			}
		})
	}
}

// A countedRule is a rule together with the numbers that its generator chose.
type countedRule struct {
	Headers           map[string][]string
	Host, Path        string
	Values, Wildcards int
}

func generateRule(r testkit.Rand) countedRule {
	rule := testkit.Pick(r,
		countedRule{Path: "/", Values: 1, Wildcards: 1},
		countedRule{Host: "h", Path: "/a/", Values: 3, Wildcards: 1},
		countedRule{Host: "*.h", Path: "/", Values: 2, Wildcards: 2},
	)
	rule.Headers = map[string][]string{}
	for range 1 + r.Intn(5) {
		name := testkit.Pick(r, "X-A", "X-B")
		wildcards := r.Intn(3)
		rule.Headers[name] = append(rule.Headers[name], "v"+strings.Repeat(testkit.Pick(r, "*", "?"), wildcards))
		rule.Values++
		rule.Wildcards += wildcards
	}
	return rule
}

func TestWrittenHeadersAreRefusedOnlyPastTheQuotas(t *testing.T) {
	testkit.Property(t, "generated", generateRule, func(fresh func() countedRule) error {
		rule := fresh()
		text := jsonedit.Encode(conditions.ForHeaders(rule.Headers))
		list, err := conditions.Read(map[string]string{"key": text}, "key")
		if err != nil {
			return err
		}
		backend := rules.Backend{Host: rule.Host, Path: &rules.Path{Path: rule.Path, PathType: testkit.Ptr(networkingv1.PathTypePrefix)}}
		got := strings.Join(conditions.Refusals(&networkingv1.Ingress{}, rules.KeyOf("", "shop"), list, backend), "\n")

		type verdict struct{ BadHeaders, Values, Wildcards bool }
		return testkit.Same(verdict{Values: rule.Values > 5, Wildcards: rule.Wildcards > 6}, verdict{
			BadHeaders: len(conditions.ValidateHeaders(rule.Headers)) > 0,
			Values:     strings.Contains(got, "condition values"),
			Wildcards:  strings.Contains(got, "wildcards"),
		})
	})
}
