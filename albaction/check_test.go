package albaction_test

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/noclobber/noclobber/albaction"
	"github.com/noclobber/noclobber/internal/testkit"
)

// A checkCase is an Ingress called store/shop and all of its findings, in order.
type checkCase struct {
	ing      *Ingress
	services []*corev1.Service
	want     []wantedFinding
}

// A wantedFinding gives the whole code and path, and a part of the message.
type wantedFinding struct{ code, path, says string }

func finds(code, path, says string) []wantedFinding { return []wantedFinding{{code, path, says}} }

func annotationAt(key string) string { return "metadata.annotations[" + key + "]" }

const (
	atAction     = "metadata.annotations[" + stableKey + "]"
	atGroups     = atAction + ".forwardConfig.targetGroups"
	atStickiness = atAction + ".forwardConfig.targetGroupStickinessConfig"
	atFirstPath  = "spec.rules[0].http.paths[0]"
	atSecondPath = "spec.rules[0].http.paths[1]"
)

func runCheckCases(t *testing.T, cases map[string]checkCase) {
	t.Helper()
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			got := albaction.Check(c.ing, c.services...)
			if len(got) != len(c.want) {
				t.Fatalf("want %+v\ngot %+v", c.want, got)
			}
			for i, want := range c.want {
				testkit.Equal(t, "Ingress store/shop", got[i].Object)
				testkit.Equal(t, want.code, got[i].Code)
				testkit.Equal(t, want.path, got[i].Path)
				if !strings.Contains(got[i].Message, want.says) {
					t.Errorf("the message %q does not say %q", got[i].Message, want.says)
				}
			}
		})
	}
}

// webService has the port 80, called web, and takes annotations in pairs.
func webService(name string, pairs ...string) *corev1.Service {
	service := &corev1.Service{ObjectMeta: metav1.ObjectMeta{Name: name, Namespace: "store"}}
	service.Spec.Ports = []corev1.ServicePort{{Name: "web", Port: 80}}
	for i := 0; i < len(pairs); i += 2 {
		metav1.SetMetaDataAnnotation(&service.ObjectMeta, pairs[i], pairs[i+1])
	}
	return service
}

// servicesAB returns the Services a and b, of which only a has the annotations.
func servicesAB(pairs ...string) []*corev1.Service {
	return []*corev1.Service{webService("a", pairs...), webService("b"), nil}
}

// withFirstPath returns a copy in which the first path has another type and text.
func withFirstPath(ing *Ingress, pathType networkingv1.PathType, path string) *Ingress {
	ing = ing.DeepCopy()
	ing.Spec.Rules[0].HTTP.Paths[0].PathType = &pathType
	ing.Spec.Rules[0].HTTP.Paths[0].Path = path
	return ing
}

// plainIngress has the class, and one path to a Service without an action.
func plainIngress(class, path, service string, port int32) *Ingress {
	ing := withRules(ingress(""), rule("shop.example.com", path, service))
	ing.Spec.IngressClassName = &class
	ing.Spec.Rules[0].HTTP.Paths[0].Backend.Service.Port = networkingv1.ServiceBackendPort{Number: port}
	return ing
}

func TestCheckActions(t *testing.T) {
	_, midway := midRollout(t)
	longName := strings.Repeat("n", 56)
	runCheckCases(t, map[string]checkCase{
		"nil":                  {},
		"mid-rollout":          {ing: midway},
		"an ARN beside a name": {ing: ingress(`{"type":"forward","targetGroupARN":"arn:a","targetGroupName":"a"}`)},
		"not JSON":             {ing: ingress("{"), want: finds("invalid-action", atAction, "not valid JSON")},
		"unused action": {
			ing:  ingress(lone, hdrAction, lone),
			want: finds("unused-action", annotationAt(hdrAction), `no backend names "hdr"`),
		},
		"unused action on another controller's Ingress": {
			ing:  annotated(plainIngress("nginx", "/a/(.*)", "a", 80), hdrAction, lone),
			want: finds("unused-action", annotationAt(hdrAction), `no backend names "hdr"`),
		},
		"missing action": {ing: ingress(""), want: finds("missing-action", atFirstPath, "no annotation actions.shop-stable")},
		"a name too long for its key": {
			ing:  withRules(ingress("", alb+"actions."+longName, lone), rule("h", "/", longName)),
			want: finds("invalid-action", annotationAt(alb+"actions."+longName), "at most 55"),
		},
		"no weight": {
			ing:  ingress(forward("a:80:1 b:80:null")),
			want: finds("invalid-action", atGroups+"[1].weight", "give every group a weight"),
		},
		"a group twice": {
			ing:  ingress(forward("a:80:1 a:80:2")),
			want: finds("invalid-action", atGroups+"[1]", `Service "a" port 80 is listed twice`),
		},
		"six groups": {
			ing:  ingress(forward("a:1:1 b:1:1 c:1:1 d:1:1 e:1:1 f:1:1")),
			want: finds("aws-limit", atGroups, "6 target groups"),
		},
		"weight and duration": {
			ing: ingress(forward("a:80:1000", `{"enabled":true}`)),
			want: []wantedFinding{
				{"aws-limit", atStickiness + ".durationSeconds", "1 to 604800"},
				{"aws-limit", atGroups + "[0].weight", "the weight is 1000"},
			},
		},
		"all zero": {ing: ingress(forward("a:80:0")), want: finds("aws-limit", atGroups, "all weights are zero")},
		"the user's weight": {
			ing:  apply(t, ingress(forward("shop-stable:80:1 a:80:1 b:80:0")), weigh(shop, canaryAt(0))),
			want: finds("uncontrolled-weight", atGroups+"[1]", `Service "a" port 80 keeps its weight of 1 on top of those of owner "shop"`),
		},
		"records": {
			ing: ingress(lone, recordKey, "{", argoKey, "{"),
			want: []wantedFinding{
				{"unreadable-record", annotationAt(recordKey), "unreadable"},
				{"unreadable-record", annotationAt(argoKey), "argo-rollouts' record is unreadable"},
			},
		},
		"too large": {ing: ingress(strings.Repeat("[", 256<<10)), want: finds("too-large", "metadata.annotations", "bytes")},
	})
}

func TestCheckServices(t *testing.T) {
	const attributes = alb + "target-group-attributes"
	const stickyTargets = "a=b, stickiness.enabled=true"
	two := forward("a:80:1 b:80:0")
	elsewhere := servicesAB()
	elsewhere[1].Namespace = "other"
	portless := servicesAB()
	portless[0].Spec.Ports = nil
	external := servicesAB()
	external[0].Spec = corev1.ServiceSpec{Type: corev1.ServiceTypeExternalName, ExternalName: "example.org"}
	fallback := plainIngress("alb", "/", "a", 80)
	fallback.Spec.DefaultBackend = &plainIngress("alb", "/", "c", 80).Spec.Rules[0].HTTP.Paths[0].Backend
	needsStickiness := finds("stickiness-required", atStickiness, "without group stickiness")

	runCheckCases(t, map[string]checkCase{
		"ports by number and name": {ing: ingress(forward(`a:80:1 b:"web":1`)), services: servicesAB()},
		"sticky targets":           {ing: ingress(two, attributes, stickyTargets), want: needsStickiness},
		"sticky groups":            {ing: ingress(sticky, attributes, stickyTargets)},
		"one sticky group":         {ing: ingress(lone, attributes, stickyTargets)},
		"a sticky Service":         {ingress(two), servicesAB(attributes, stickyTargets), needsStickiness},
		"Services replace the attributes": {
			ing:      ingress(two, attributes, stickyTargets),
			services: []*corev1.Service{webService("a", attributes, "a=b"), webService("b", attributes, "")},
		},
		"missing beside another group": {
			ingress(two), elsewhere, finds("missing-service", atGroups+"[1]", `no Service "b", which stops the whole IngressGroup`),
		},
		"missing as the lone group": {
			ingress(forward("c:80:1")), servicesAB(), finds("missing-service", atGroups+"[0]", `no Service "c", so requests get a 503`),
		},
		"missing port": {
			ingress(forward("a:81:1")), servicesAB(), finds("missing-service", atGroups+"[0]", `Service "a" has no port 81`),
		},
		"no ports":           {ingress(two), portless, finds("missing-service", atGroups+"[0]", `Service "a" has no ports`)},
		"impossible Service": {ing: ingress(forward("A_b:80:1")), want: finds("missing-service", atGroups+"[0]", `no Service "A_b"`)},

		"a plain backend":                  {ing: plainIngress("alb", "/", "a", 80), services: servicesAB()},
		"a plain backend without Services": {ing: plainIngress("alb", "/", "c", 80)},
		"a plain backend's Service": {
			plainIngress("alb", "/", "c", 80), servicesAB(), finds("missing-service", atFirstPath, `no Service "c", so requests get a 503`),
		},
		"a plain backend's port": {
			plainIngress("alb", "/", "a", 81), servicesAB(), finds("missing-service", atFirstPath, "no port 81"),
		},
		"the default backend":                    {fallback, servicesAB(), finds("missing-service", "spec.defaultBackend", `no Service "c"`)},
		"another controller's Ingress":           {ing: plainIngress("nginx", "/a/(.*)", "c", 80), services: servicesAB()},
		"an ExternalName Service, with no class": {ing: plainIngress("", "/", "a", 80), services: external},
		"an ExternalName Service behind an ALB": {
			plainIngress("alb", "/", "a", 80), external, finds("missing-service", atFirstPath, "has no ports"),
		},
		"a plain backend's Service, with no class": {
			plainIngress("", "/", "c", 80), servicesAB(), finds("missing-service", atFirstPath, `no Service "c"`),
		},
	})
}

func TestCheckLogins(t *testing.T) {
	const auth = alb + "auth-type"
	two := forward("a:80:1 b:80:0")
	// routed has the base shop-stable to a, and ahead of it the route hdr to b.
	routed := withRules(
		ingress(forward("a:80:1"), hdrAction, forward("b:80:1"), hdrConditions, argoRouteConditions),
		rule("h", "/", "hdr", "/", "shop-stable"),
	)
	onPlainBase := withRules(routed, rule("h", "/", "hdr"), plainIngress("alb", "/", "a", 80).Spec.Rules[0])
	onPlainBase.Spec.Rules[1].Host = "h"
	delete(onPlainBase.Annotations, stableKey)
	// hostWide has the route on every path, and behind it the base on /admin alone.
	hostWide := withRules(routed, rule("h", "/", "hdr"), rule("h", "/admin", "shop-stable"))
	onDefaultBackend := withRules(routed, rule("h", "/", "hdr"))
	onDefaultBackend.Spec.DefaultBackend = &routed.Spec.Rules[0].HTTP.Paths[1].Backend
	const twoHeaders = `[{"field":"http-header","httpHeaderConfig":{"httpHeaderName":"X-0","values":["1"]}},
		{"field":"http-header","httpHeaderConfig":{"httpHeaderName":"x-a","values":["1"]}}]`
	skipsLogin := finds("auth-disabled", atFirstPath, `the headers of "hdr" skips the login of "shop-stable"`)

	runCheckCases(t, map[string]checkCase{
		"one group":                {ing: ingress(forward("a:80:1")), services: servicesAB(auth, "oidc")},
		"the same on the Ingress":  {ing: ingress(two, auth, "oidc"), services: servicesAB(auth, "oidc")},
		"none on a Service, alone": {ing: ingress(two), services: servicesAB(auth, "none")},
		"a second group turns it off": {
			ingress(two), servicesAB(auth, "oidc"), finds("auth-disabled", atGroups+"[0]", `the auth annotations of Service "a" do not apply`),
		},
		"a second group turns it on": {
			ingress(two, auth, "oidc"), servicesAB(auth, "none"), finds("auth-changed", atGroups+"[0]", `Service "a" turns the Ingress's login off`),
		},

		"a route under the Ingress's login": {ing: annotated(routed, auth, "oidc"), services: servicesAB()},
		"a route on another path": {
			ing:      withFirstPath(routed, networkingv1.PathTypePrefix, "/open"),
			services: servicesAB(auth, "oidc"),
		},
		"a route that redirects": {ing: annotated(routed, hdrAction, redirect), services: servicesAB(auth, "oidc")},
		"a route skips it":       {routed, servicesAB(auth, "oidc"), skipsLogin},
		"a route skips it on a base with a header": {
			annotated(routed, baseConditions, argoRouteConditions, hdrConditions, twoHeaders), servicesAB(auth, "oidc"), skipsLogin,
		},
		"a route skips a plain backend's": {
			onPlainBase, servicesAB(auth, "oidc"), finds("auth-disabled", atFirstPath, `skips the login of "a"`),
		},
		"a host-wide route skips a narrower path's":     {hostWide, servicesAB(auth, "oidc"), skipsLogin},
		"a host-wide route skips the default backend's": {onDefaultBackend, servicesAB(auth, "oidc"), skipsLogin},
		"a host-wide route under the Ingress's login":   {ing: annotated(hostWide, auth, "oidc"), services: servicesAB()},
		"a host-wide route behind the path with a login": {
			ing:      withRules(routed, rule("h", "/admin", "shop-stable"), rule("h", "/", "hdr")),
			services: servicesAB(auth, "oidc"),
		},
		"a host-wide route on another host": {
			ing:      withRules(routed, rule("g", "/", "hdr"), rule("h", "/admin", "shop-stable")),
			services: servicesAB(auth, "oidc"),
		},
		"a route adds one": {
			annotated(routed, auth, "oidc"), servicesAB(auth, "none"),
			finds("auth-changed", atFirstPath, `"hdr" demands a login and "shop-stable" does not`),
		},
		"a route has another": {
			annotated(routed, auth, "oidc"), servicesAB(auth, "cognito"),
			finds("auth-changed", atFirstPath, `"hdr" has another login than "shop-stable"`),
		},
		"a route behind its base": {
			ing:  withRules(routed, rule("h", "/", "shop-stable", "/", "hdr")),
			want: finds("unreachable-route", atSecondPath, `"shop-stable" comes first`),
		},
		"a route that is sorted behind its base": {
			ing:  withFirstPath(routed, networkingv1.PathTypeImplementationSpecific, "/*"),
			want: finds("unreachable-route", atFirstPath, `the header route "hdr" gets none`),
		},
	})
}

func TestCheckKeepsOnlyTheServicesInUse(t *testing.T) {
	ing := ingress(forward("a:80:1 b:80:0"))
	few := servicesAB()
	many := servicesAB()
	for i := range 5000 {
		many = append(many, webService(fmt.Sprint("unused-", i)))
	}
	budget := testing.AllocsPerRun(10, func() { albaction.Check(ing, few...) })
	testkit.MaxAllocs(t, budget, func() { albaction.Check(ing, many...) })
}
