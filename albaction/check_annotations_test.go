package albaction_test

import (
	"strings"
	"testing"

	networkingv1 "k8s.io/api/networking/v1"

	"github.com/noclobber/noclobber/albaction"
)

func TestCheckPathsAndConditions(t *testing.T) {
	const (
		useRegex   = alb + "use-regex-path-match"
		regexPath  = `[{"field":"path-pattern","pathPatternConfig":{"regexValues":["^/b"]}}]`
		plainPaths = `[{"field":"path-pattern","pathPatternConfig":{"values":["/b","/b/*"]}}]`
		specific   = networkingv1.PathTypeImplementationSpecific
	)
	atConditions := annotationAt(baseConditions)
	with := func(conditions string) *Ingress { return ingress(lone, baseConditions, conditions) }

	runCheckCases(t, map[string]checkCase{
		"a wildcard where it is allowed": {ing: withFirstPath(ingress(lone), specific, "/*")},
		"a wildcard in a Prefix path": {
			ing:  plainIngress("alb", "/*", "a", 80),
			want: finds("invalid-path", atFirstPath, "a path of type Prefix cannot hold * or ?"),
		},
		"a wildcard in an Exact path": {
			ing:  withFirstPath(ingress(lone), networkingv1.PathTypeExact, "/a?"),
			want: finds("invalid-path", atFirstPath, "a path of type Exact cannot hold * or ?"),
		},
		"a long path": {
			ing:  plainIngress("alb", "/"+strings.Repeat("a", 126), "a", 80),
			want: finds("aws-limit", atFirstPath, "128 characters"),
		},
		"four values in one condition": {ing: withFirstPath(with(plainPaths), networkingv1.PathTypePrefix, "/a")},
		"six values": {
			ing:  with(`[{"field":"host-header","hostHeaderConfig":{"values":["a","b","c","d"]}}]`),
			want: finds("aws-limit", atFirstPath, "with "+baseConditions+", the rule has 6 condition values"),
		},
		"seven wildcards": {
			ing:  with(strings.Replace(argoRouteConditions, `"1"`, `"*?*?*?"`, 1)),
			want: finds("aws-limit", atFirstPath, "7 wildcards"),
		},
		"the Host header": {
			ing:  with(strings.Replace(argoRouteConditions, "X-A", "Host", 1)),
			want: finds("aws-limit", atConditions+"[0]", "does not match Host"),
		},
		"no config": {
			ing:  with(`[{"field":"http-header"}]`),
			want: finds("invalid-conditions", atConditions+"[0]", "httpHeaderConfig"),
		},
		"values and regexValues": {
			ing:  with(`[{"field":"host-header","hostHeaderConfig":{"values":["a"],"regexValues":["a"]}}]`),
			want: finds("invalid-conditions", atConditions+"[0]", "never both"),
		},
		"regex paths":             {ing: annotated(withFirstPath(with(regexPath), specific, "/^/a"), useRegex, "true")},
		"a regex on a plain path": {ing: with(regexPath), want: finds("invalid-conditions", atFirstPath, "a plain path and a regex path")},
		"unknown field": {
			ing:  with(`[{"field":"Source-IP"}]`),
			want: finds("dropped-condition", atConditions+"[0]", `the field "Source-IP" is unknown`),
		},
		"conditions of no path": {
			ing:  ingress(lone, hdrConditions, sourceIP),
			want: finds("dropped-condition", annotationAt(hdrConditions), `no path names "hdr"`),
		},
	})
}

func TestCheckTransforms(t *testing.T) {
	const key = alb + "transforms.shop-stable"
	const rewrite = `{"type":"url-rewrite","urlRewriteConfig":{"rewrites":[{"regex":"^/a","replace":"/"}]}}`
	refused := func(text, index, says string) checkCase {
		return checkCase{ing: ingress(lone, key, text), want: finds("invalid-transforms", annotationAt(key)+index, says)}
	}
	runCheckCases(t, map[string]checkCase{
		"sound":          {ing: ingress(lone, key, "["+rewrite+"]")},
		"not an array":   refused(rewrite, "", "not a JSON array"),
		"unknown type":   refused(`[{"type":"rewrite"}]`, "[0]", "use url-rewrite or host-header-rewrite"),
		"no rewrites":    refused(`[{"type":"host-header-rewrite"}]`, "[0]", "hostHeaderRewriteConfig.rewrites"),
		"no regex":       refused(`[{"type":"url-rewrite","urlRewriteConfig":{"rewrites":[{}]}}]`, "[0]", "needs a regex"),
		"one type twice": refused("["+rewrite+","+rewrite+"]", "[1]", "one url-rewrite in a rule"),
		"of no path": {
			ing:  ingress(lone, alb+"transforms.shop", "["+rewrite+"]"),
			want: finds("ignored-annotation", annotationAt(alb+"transforms.shop"), `no path names "shop"`),
		},
	})
}

func TestCheckResponses(t *testing.T) {
	const listenPorts = alb + "listen-ports"
	const toHTTPS = `{"Type":"redirect","RedirectConfig":{"Protocol":"HTTPS","Port":"443","StatusCode":"HTTP_301"}}`
	redirectWith := func(members string) string {
		return `{"type":"redirect","redirectConfig":{"statusCode":"HTTP_302",` + members + `}}`
	}
	refusedRedirect := func(member, value, says string) checkCase {
		ing := ingress(redirectWith(`"` + member + `":"` + value + `"`))
		return checkCase{ing: ing, want: finds("invalid-action", atAction+".redirectConfig."+member, says)}
	}
	dropped := finds("dropped-redirect", atFirstPath, `the redirect "shop-stable" leads back to this rule`)

	runCheckCases(t, map[string]checkCase{
		"a redirect":                    {ing: ingress(redirect)},
		"to HTTPS, with both listeners": {ing: ingress(toHTTPS, listenPorts, `[{"HTTP":80},{"HTTPS":443}]`)},
		"to HTTPS, with only that":      {ing: ingress(toHTTPS, listenPorts, `[{"HTTPS":443}]`), want: dropped},
		"to HTTPS, with a certificate":  {ing: ingress(toHTTPS, alb+"certificate-arn", "arn:a"), want: dropped},
		"to its own host":               {ing: ingress(redirectWith(`"host":"shop.example.com"`)), want: dropped},
		"to another path":               {ing: ingress(redirectWith(`"path":"/new"`))},
		"to its own path": {
			ing:  withFirstPath(ingress(redirectWith(`"path":"/new"`)), networkingv1.PathTypePrefix, "/new"),
			want: dropped,
		},
		"a bare status": {
			ing:  ingress(strings.Replace(redirect, "HTTP_302", "302", 1)),
			want: finds("invalid-action", atAction+".redirectConfig.statusCode", "HTTP_301 or HTTP_302"),
		},
		"a lower-case protocol": refusedRedirect("protocol", "https", "HTTP, HTTPS or"),
		"a port out of range":   refusedRedirect("port", "65536", "1 to 65535"),
		"a URL as the host":     refusedRedirect("host", "https://example.org", "without a scheme"),
		"a relative path":       refusedRedirect("path", "new", "starts with /"),
		"a long query":          refusedRedirect("query", strings.Repeat("q", 129), "at most 128"),

		"a fixed response": {ing: ingress(`{"type":"fixed-response","fixedResponseConfig":{"statusCode":"503","contentType":"text/plain"}}`)},
		"a fixed response that AWS refuses": {
			ing: ingress(`{"type":"fixed-response","fixedResponseConfig":{"statusCode":"301","contentType":"text/xml","messageBody":"` +
				strings.Repeat("b", 1025) + `"}}`),
			want: []wantedFinding{
				{"invalid-action", atAction + ".fixedResponseConfig.contentType", "text/plain"},
				{"invalid-action", atAction + ".fixedResponseConfig.messageBody", "at most 1024"},
				{"invalid-action", atAction + ".fixedResponseConfig.statusCode", "2XX, 4XX or 5XX"},
			},
		},
	})
}

func TestCheckIgnoredMembers(t *testing.T) {
	// adding puts members ahead of the first one called before.
	adding := func(text, before, members string) string {
		return strings.Replace(text, `"`+before+`":`, members+`,"`+before+`":`, 1)
	}
	atCondition := annotationAt(baseConditions) + "[0]"
	runCheckCases(t, map[string]checkCase{
		"the user's own members": {ing: ingress(adding(lone, "type", `"note":{"weight":1},"path":"x","redirectConfig":null`))},
		"stickiness outside forwardConfig": {
			ing:  ingress(adding(lone, "type", `"TargetGroupStickinessConfig":{}`)),
			want: finds("ignored-member", atAction+".TargetGroupStickinessConfig", "move it into forwardConfig"),
		},
		"a duration in a group": {
			ing:  ingress(adding(lone, "serviceName", `"durationSeconds":5`)),
			want: finds("ignored-member", atGroups+"[0].durationSeconds", "move it into targetGroupStickinessConfig"),
		},
		"the config of another type": {
			ing:  ingress(adding(lone, "type", `"redirectConfig":{}`)),
			want: finds("ignored-member", atAction+".redirectConfig", "ignored in a forward action"),
		},
		"a path outside redirectConfig": {
			ing:  ingress(adding(redirect, "type", `"path":"/new"`)),
			want: finds("ignored-member", atAction+".path", "move it into redirectConfig"),
		},
		"two configs in one condition": {
			ing:  ingress(lone, baseConditions, adding(sourceIP, "field", `"hostHeaderConfig":{"values":["a"]}`)),
			want: finds("ignored-member", atCondition+".hostHeaderConfig", "ignored in a condition on source-ip"),
		},
		"values twice": {
			ing:  ingress(lone, baseConditions, adding(sourceIP, "values", `"values":["10.0.0.0/8"]`)),
			want: finds("ignored-member", atCondition+".sourceIpConfig.values", "written twice"),
		},
	})
}

func TestCheckMistypedKeys(t *testing.T) {
	const forkKey = "x.io/actions.shop-stable"
	ignoredAction := func(key string, pairs ...string) checkCase {
		return checkCase{ing: annotated(ingress("", key, lone), pairs...), want: []wantedFinding{
			{"ignored-annotation", annotationAt(key), "write " + stableKey},
			{"missing-action", atFirstPath, "503"},
		}}
	}
	inFork := albaction.Owner{Name: "shop", Prefix: "x.io"}
	owned := apply(t, ingress("", forkKey, lone, alb+"scheme", "internal"), weigh(inFork, canaryAt(10)))

	runCheckCases(t, map[string]checkCase{
		"a fork's prefix": {
			ing:  ingress("", forkKey, "{", "y.io/actions.z", "{"),
			want: finds("invalid-action", annotationAt(forkKey), "not valid JSON"),
		},
		"a fork's prefix with an owner":     {ing: owned},
		"a fork's prefix with its settings": {ing: ingress("", forkKey, lone, "x.io/scheme", "internal", alb+"scheme", "internal")},
		"a broken action under a mistyped prefix": {
			ing: ingress("", forkKey, "{", alb+"scheme", "internal"),
			want: []wantedFinding{
				{"ignored-annotation", annotationAt(forkKey), "write " + stableKey},
				{"invalid-action", annotationAt(forkKey), "not valid JSON"},
				{"missing-action", atFirstPath, "503"},
			},
		},
		"an owner beside the real action": {
			ing:  annotated(owned, stableKey, lone),
			want: finds("ignored-annotation", annotationAt(forkKey), "write "+stableKey),
		},
		"a letter missing":           ignoredAction("alb.ingres.kubernetes.io/actions.shop-stable", "alb.ingres.kubernetes.io/scheme", "internal"),
		"a label missing":            ignoredAction("alb.kubernetes.io/actions.shop-stable"),
		"nginx's prefix":             ignoredAction("nginx.ingress.kubernetes.io/actions.shop-stable", "nginx.ingress.kubernetes.io/a", "b"),
		"beside the default prefix":  ignoredAction(forkKey, alb+"scheme", "internal"),
		"the singular":               ignoredAction(alb + "action.shop-stable"),
		"another program's own keys": {ing: ingress(lone, "x.io/actions.audit", "on")},
		"conditions": {
			ing:  ingress(lone, "alb.ingress.k8s.io/conditions.shop-stable", sourceIP),
			want: finds("ignored-annotation", annotationAt("alb.ingress.k8s.io/conditions.shop-stable"), "write "+baseConditions),
		},
	})
}
