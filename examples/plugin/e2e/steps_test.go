package e2e

import (
	"strings"
	"testing"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"

	"github.com/noclobber/noclobber/internal/testkit"
)

func TestSampleFromStartToPromotion(t *testing.T) {
	s := newShopWithIngresses(t)
	settleAt := func(weight int) {
		t.Helper()
		s.expectVerified(true)
		s.expectWeight(weight)
		testkit.Equal(t, stickiness{true, 300}, s.forwardConfig("shop-public", stableAction).TargetGroupStickinessConfig)
		testkit.Equal(t, stickiness{true, 60}, s.forwardConfig("shop-internal", stableAction).TargetGroupStickinessConfig)
		s.expectNoMoreWrites()
	}
	stepTo50 := func() {
		t.Helper()
		s.waitForPause(10)
		settleAt(10)
		s.promote()
		s.waitForPause(50)
		settleAt(50)
	}

	s.deploy()
	settleAt(0)
	s.release("v2")
	stepTo50()
	s.abort()
	s.waitForDegraded()
	settleAt(0)
	s.retry()
	stepTo50()
	s.promote()
	s.waitForHealthy()
	settleAt(0)
	testkit.Equal(t, nil, s.events())
}

func TestRequestsThroughTraefik(t *testing.T) {
	s := newShopWithIngresses(t)
	s.serve("shop-stable", "shop-canary")
	plain := request{}
	withHeader := request{headers: map[string]string{"X-Canary": "always"}}

	s.deploy()
	s.waitForAnswers(plain, answers{"shop-stable": 100})
	stopSending := s.keepSending(plain)

	s.release("v2")
	s.waitForPause(10)
	s.waitForAnswers(plain, answers{"shop-stable": 90, "shop-canary": 10})
	s.waitForAnswers(withHeader, answers{"shop-canary": 100})

	s.promote()
	s.waitForPause(50)
	s.waitForAnswers(plain, answers{"shop-stable": 50, "shop-canary": 50})

	s.abort()
	s.waitForDegraded()
	s.waitForAnswers(plain, answers{"shop-stable": 100})
	s.waitForAnswers(withHeader, answers{"shop-stable": 100})

	all := stopSending()
	t.Logf("The requests in the background: %v", all)
	delete(all, "shop-stable")
	delete(all, "shop-canary")
	testkit.Equal(t, answers{}, all)
}

func TestHeaderRoute(t *testing.T) {
	s := newShopWithIngresses(t)
	s.deploy(s.withCanary(`
trafficRouting:
  managedRoutes: [{name: preview}]
steps:
  - setWeight: 10
  - setHeaderRoute:
      name: preview
      match:
        - {headerName: X-Preview, headerValue: {exact: "yes"}}
        - {headerName: X-Preview, headerValue: {prefix: beta-}}
  - pause: {}
  - setHeaderRoute: {name: preview}
  - setWeight: 50
  - pause: {}
`))
	s.release("v2")
	s.waitForPause(10)
	for _, name := range albIngresses {
		testkit.Equal(t, []string{"preview", "shop-stable"}, s.backends(name))
		testkit.Equal(t, "shop-canary", s.forwardConfig(name, actionPrefix+"preview").TargetGroups[0].ServiceName)
		testkit.Equal(t,
			`[{"field":"http-header","httpHeaderConfig":{"httpHeaderName":"X-Preview","values":["yes","beta-*"]}}]`,
			s.ingress(name).Annotations["alb.ingress.kubernetes.io/conditions.preview"])
	}
	s.waitForEvent("unsupported", "no effect on nginx")
	s.expectNoMoreWrites()

	s.promote()
	s.waitForPause(50)
	for _, name := range albIngresses {
		testkit.Equal(t, []string{"shop-stable"}, s.backends(name))
	}
}

func TestExperiment(t *testing.T) {
	s := newShopWithIngresses(t)
	s.deploy(s.withCanary(`
steps:
  - setWeight: 10
  - experiment:
      templates: [{name: trial, specRef: canary, weight: 5, service: {name: shop-trial}}]
`))
	s.release("v2")
	s.waitFor("the experiment's weight", func(status v1alpha1.RolloutStatus) bool {
		return hasCanaryWeight(status, 10) && len(status.Canary.Weights.Additional) == 1
	})
	s.expectShares(stableAction, shares{"shop-stable": 85, "shop-canary": 10, "shop-trial": 5})
	s.waitForEvent("unsupported", "experiment")

	// The experiment's Service is deleted next, and a group that names it would stop the load balancer.
	s.abort()
	s.waitForDegraded()
	s.expectWeight(0)
	for _, name := range albIngresses {
		action := s.ingress(name).Annotations[stableAction]
		if strings.Contains(action, "shop-trial") {
			t.Errorf("Ingress %s still names the experiment: %s", name, action)
		}
	}
}

func TestMaxTrafficWeightAndStickiness(t *testing.T) {
	s := newShopWithIngresses(t)
	s.deploy(
		s.withCanary(`{trafficRouting: {maxTrafficWeight: 500}, steps: [setWeight: 1, pause: {}]}`),
		s.withPlugin(`
alb: {ingresses: [shop-public, shop-internal], stickinessConfig: {enabled: true, durationSeconds: 900}}
nginx: {stableIngresses: [shop-nginx]}
`))
	s.release("v2")
	s.waitForPause(1)

	s.expectShares(stableAction, shares{"shop-stable": 499, "shop-canary": 1})
	testkit.Equal(t, stickiness{true, 900}, s.forwardConfig("shop-public", stableAction).TargetGroupStickinessConfig)
	annotations := s.ingress(nginxCanary).Annotations
	testkit.Equal(t, "1", annotations[nginxPrefix+"canary-weight"])
	testkit.Equal(t, "500", annotations[nginxPrefix+"canary-weight-total"])
}

func TestFindingIsShownOnce(t *testing.T) {
	s := newShopWithIngresses(t)
	s.annotate("shop-public", actionPrefix+"leftover", `{"type":"fixed-response","fixedResponseConfig":{"statusCode":"404"}}`)
	s.deploy()
	s.release("v2")
	s.waitForPause(10)
	s.expectNoMoreWrites()

	events := s.events()
	if len(events) != 1 || !strings.HasPrefix(events[0], "unused-action: Ingress "+s.namespace+"/shop-public: ") {
		t.Fatalf("want one unused-action Event, got %q", events)
	}
	s.expectVerified(true)
}

func TestStepsThatNoRouterCanDo(t *testing.T) {
	const headerRoute = `setHeaderRoute: {name: preview, match: [{headerName: X-Preview, headerValue: {exact: "yes"}}]}`
	const mirrorRoute = `setMirrorRoute: {name: preview, match: [method: {exact: GET}]}`
	const experiment = `experiment: {templates: [{name: trial, specRef: canary, weight: 5}]}`
	tests := []struct {
		name, steps, phrase string
		weight              string
	}{
		{name: "a header route", steps: "setWeight: 10, " + headerRoute, phrase: "nginx has no header routes", weight: "10"},
		{name: "a mirror route", steps: "setWeight: 10, " + mirrorRoute, phrase: "cannot mirror", weight: "10"},
		{name: "a mirror route as the first step", steps: mirrorRoute, phrase: "cannot mirror", weight: "0"},
		{name: "an experiment", steps: "setWeight: 10, " + experiment, phrase: "cannot send traffic to an experiment", weight: "10"},
	}
	t.Parallel()
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			s := newShopWithIngresses(t)
			s.deploy(
				s.withPlugin(`nginx: {stableIngress: shop-nginx}`),
				s.withCanary(`{trafficRouting: {managedRoutes: [name: preview]}, steps: [`+test.steps+`, setWeight: 50, pause: {}]}`),
			)
			s.release("v2")
			s.waitForEvent("refused", test.phrase)
			testkit.Equal(t, test.weight, s.ingress(nginxCanary).Annotations[nginxPrefix+"canary-weight"])

			s.abort()
			s.waitForDegraded()
			testkit.Equal(t, nil, s.waysToCanary())
		})
	}
}
