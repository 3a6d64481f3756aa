package albaction_test

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/noclobber/noclobber/albaction"
	"github.com/noclobber/noclobber/internal/testkit"
)

// withHeaderRoute is a scene at weight 0 whose route hdr is live.
func withHeaderRoute(t *testing.T, annotationPairs ...string) *scene {
	s := newScene(t, allOnStable)
	s.userSets(annotationPairs...)
	s.setWeights(canaryOnPort80(0))
	s.setRoute(route("hdr"))
	s.hasBackends("hdr shop-stable")
	s.found()
	return s
}

func TestARouteOutlivesItsRecord(t *testing.T) {
	for name, lose := range map[string]func(*scene){
		"the record is deleted":     func(s *scene) { s.userSets(recordKey, "") },
		"the record is reverted":    func(s *scene) { s.userSets(recordKey, halfway(s.t, 1).annotation(recordKey)) },
		"all annotations are reset": func(s *scene) { s.userSets(recordKey, "", hdrAction, "", hdrConditions, "") },
		"only the action is reset":  func(s *scene) { s.userSets(recordKey, "", hdrAction, "") },
	} {
		t.Run(name+", then an abort", func(t *testing.T) {
			s := withHeaderRoute(t)
			lose(s)
			s.setWeights(canaryOnPort80(0))
			testkit.Equal(t, true, s.hasFinding(albaction.CodeUnrecordedRoute))
			s.removeRoutes()
			testkit.Equal(t, true, s.hasFinding(albaction.CodeNotApplied))
			s.hasBackends("hdr shop-stable")

			s.abort(canaryOnPort80(0))
			s.hasBackends("shop-stable")
			s.found()
			s.setRoute(route("hdr"))
		})
		t.Run(name+", then the route is set again", func(t *testing.T) {
			s := withHeaderRoute(t)
			lose(s)
			other := route("hdr")
			other.Headers = map[string][]string{"X-B": {"1"}}
			s.setRoute(other)
			testkit.Equal(t, strings.Replace(argoRouteConditions, "X-A", "X-B", 1), s.annotation(hdrConditions))
			s.removeRoutes()
			s.hasBackends("shop-stable")
			s.found()
		})
	}
}

func TestAbortLeavesAUsersActionOfTheRoutesName(t *testing.T) {
	s := newScene(t, canaryAt0)
	s.live[0] = withRules(annotated(s.live[0], hdrAction, forward("mine:80:1")), rule("h", "/promo", "hdr", "/", "shop-stable"))
	s.abort(canaryOnPort80(0))
	s.hasBackends("hdr shop-stable")
	s.found()
	s.refusesRoute(route("hdr"), "in use")
	s.refusesRoute(route("unlisted"), "Unsupported value")
}

func TestANewerRecordIsNeverDropped(t *testing.T) {
	s := withHeaderRoute(t)
	newer := strings.Replace(s.annotation(recordKey), `"version":1`, `"version":2`, 1)
	s.userSets(recordKey, newer)
	split := canaryOnPort80(0)
	split.Overwrite = true
	for _, retreat := range []func(){func() { s.abort(split) }, s.release} {
		retreat()
		s.hasBackends("shop-stable")
		testkit.Equal(t, true, s.hasFinding(albaction.CodeNotApplied))
		testkit.Equal(t, newer, s.annotation(recordKey))
	}
}

func TestAnEditedRouteThatStillReachesTheCanaryIsReported(t *testing.T) {
	s := withHeaderRoute(t)
	s.userSets(hdrAction, forward("shop-canary:80:1 mine:80:1"))
	s.live[0] = withRules(s.live[0], rule("h", "/", "hdr", "/app", "shop-stable"))
	s.abort(canaryOnPort80(0))
	s.found("not-applied")
}

func TestAPathNeverLosesItsConditions(t *testing.T) {
	for name, action := range map[string]string{"another Service": forward("mine:80:1"), "a redirect": redirect} {
		t.Run(name, func(t *testing.T) {
			s := withHeaderRoute(t, baseConditions, sourceIP)
			conditions := s.annotation(hdrConditions)
			s.userSets(hdrAction, action)
			s.live[0] = withRules(s.live[0], rule("h", "/", "hdr", "/app", "shop-stable"))
			s.setWeights(canaryOnPort80(10))
			s.release()
			s.hasBackends("hdr shop-stable")
			testkit.Equal(t, conditions, s.annotation(hdrConditions))
		})
	}
}

func TestConditionsThatTheUserAddsToARouteStay(t *testing.T) {
	s := withHeaderRoute(t)
	narrowed := strings.TrimSuffix(argoRouteConditions, "]") + "," + sourceIP[1:]
	s.userSets(hdrConditions, narrowed)
	s.setWeights(canaryOnPort80(10))
	testkit.Equal(t, narrowed, s.annotation(hdrConditions))

	other := route("hdr")
	other.Headers = map[string][]string{"X-B": {"1"}}
	s.setRoute(other)
	testkit.Equal(t, strings.Replace(narrowed, "X-A", "X-B", 1), s.annotation(hdrConditions))
}

func TestTransformsOfARoute(t *testing.T) {
	const baseTransforms = alb + "transforms.shop-stable"
	rewrite := func(to string) string {
		return `[{"type":"url-rewrite","urlRewriteConfig":{"rewrites":[{"regex":"^/a","replace":"` + to + `"}]}}]`
	}
	for name, c := range map[string]struct {
		ofBase           string
		edit             []string
		want, afterAbort string
	}{
		"the user adds them":         {"", []string{hdrTransforms, rewrite("/mine")}, rewrite("/mine"), rewrite("/mine")},
		"the user edits the copy":    {rewrite("/b"), []string{hdrTransforms, rewrite("/mine")}, rewrite("/mine"), rewrite("/mine")},
		"the base gains them":        {"", []string{baseTransforms, rewrite("/b")}, rewrite("/b"), ""},
		"the base changes them":      {rewrite("/b"), []string{baseTransforms, rewrite("/c")}, rewrite("/c"), ""},
		"the base no longer has any": {rewrite("/b"), []string{baseTransforms, ""}, "", ""},
	} {
		t.Run(name, func(t *testing.T) {
			s := withHeaderRoute(t, baseTransforms, c.ofBase)
			s.userSets(c.edit...)
			s.setWeights(canaryOnPort80(0))
			testkit.Equal(t, c.want, s.annotation(hdrTransforms))
			s.abort(canaryOnPort80(0))
			testkit.Equal(t, c.afterAbort, s.annotation(hdrTransforms))
			s.setRoute(route("hdr"))
			testkit.Equal(t, c.want, s.annotation(hdrTransforms))
		})
	}
}

func TestARouteFollowsItsBasesPort(t *testing.T) {
	for name, c := range map[string]struct {
		givenPort int32
		// firstRelease makes the record one that does not say that the port was given.
		firstRelease bool
		want         string
	}{
		"no port given":                      {want: `"8080"`},
		"the base's port given":              {givenPort: 80, want: `"80"`},
		"another port given":                 {givenPort: 9090, want: `"9090"`},
		"another port, in the first release": {givenPort: 9090, firstRelease: true, want: `"9090"`},
	} {
		t.Run(name, func(t *testing.T) {
			h := route("hdr")
			h.Target = at("shop-canary", c.givenPort, 0)
			ing := apply(t, ingress(lone), weigh(shop, canaryAt(10)), setRoute(shop, h))
			if c.firstRelease {
				ing = annotated(ing, recordKey, strings.Replace(ing.Annotations[recordKey], `"target":{"added":true,`, `"target":{`, 1))
			}
			ing = apply(t, annotated(ing, stableKey, forward("shop-stable:8080:100")), weigh(shop, canaryAt(10)))
			testkit.Equal(t, argoForm("shop-canary:"+c.want+":100"), ing.Annotations[hdrAction])
		})
	}
}

func TestARouteFollowsItsBasesPortThereAndBack(t *testing.T) {
	s := withHeaderRoute(t)
	s.userSets(stableKey, forward("shop-stable:81:100"))
	s.setRoute(route("hdr"))
	testkit.Equal(t, argoForm(`shop-canary:"81":100`), s.annotation(hdrAction))

	s.userSets(stableKey, allOnStable)
	s.setWeights(canaryOnPort80(0))
	testkit.Equal(t, withHeaderRoute(t).live, s.live)
}

func TestARouteNeverSkipsTheLogin(t *testing.T) {
	open := []*corev1.Service{storeService("shop-stable", "cognito"), storeService("shop-canary", "")}
	s := newScene(t, lone)
	s.router.Services = open
	s.refusesRoute(route("hdr"), "skip the login")

	s.router.Services = []*corev1.Service{storeService("shop-stable", "cognito"), storeService("shop-canary", "cognito")}
	s.setRoute(route("hdr"))
	s.found()

	s.router.Services = open
	s.setWeights(canaryAt(0))
	s.hasBackends("shop-stable")
	testkit.Equal(t, true, s.hasFinding(albaction.CodeRouteSuspended))
}

func TestAHeaderRouteIsAllOrNone(t *testing.T) {
	s := newScene(t, lone, "{")
	s.refusesRoute(route("hdr"), "Ingress store/shop-2: ", "not valid JSON")
}
