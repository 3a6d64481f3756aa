package main

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"sigs.k8s.io/yaml"

	"github.com/noclobber/noclobber/internal/testkit"
)

// newRollout returns a Rollout in mid-rollout, with the plugin's configuration given as YAML.
func newRollout(t *testing.T, config string) *v1alpha1.Rollout {
	t.Helper()
	raw, err := yaml.YAMLToJSON([]byte(config))
	testkit.OK(t, err)
	rollout := &v1alpha1.Rollout{}
	rollout.Namespace = "store"
	rollout.Name = "shop"
	rollout.UID = "1234"
	rollout.Spec.Strategy.Canary = &v1alpha1.CanaryStrategy{
		StableService:  "shop-stable",
		CanaryService:  "shop-canary",
		TrafficRouting: &v1alpha1.RolloutTrafficRouting{Plugins: map[string]json.RawMessage{pluginName: raw}},
	}
	rollout.Status = v1alpha1.RolloutStatus{StableRS: "old", CurrentPodHash: "new", UpdatedReplicas: 1}
	return rollout
}

func TestReadConfigAccepts(t *testing.T) {
	tests := []struct{ name, config string }{
		{"Argo Rollouts' own spelling", `alb: {ingress: shop, servicePort: 80}`},
		{"a quoted port", `alb: {ingress: shop, servicePort: "80"}`},
		{"keys in another case", `ALB: {Ingress: shop, ServicePort: 80}`},
		{"a list", `alb: {ingresses: [shop], servicePort: 80}`},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			got, err := readConfig(newRollout(t, test.config))
			testkit.OK(t, err)
			testkit.Equal(t, []string{"shop"}, names(got.ALB.Ingress, got.ALB.Ingresses))
			testkit.Equal(t, "80", got.ALB.ServicePort.String())
		})
	}
}

func TestReadConfigRefuses(t *testing.T) {
	const alb = `alb: {ingress: shop}`
	const nginx = `nginx: {stableIngress: shop}`
	onlyPingPong := func(canary *v1alpha1.CanaryStrategy) {
		canary.StableService = ""
		canary.CanaryService = ""
		canary.PingPong = &v1alpha1.PingPongSpec{PingService: "ping", PongService: "pong"}
	}
	tests := []struct {
		name, config string
		change       func(*v1alpha1.CanaryStrategy)
		phrase       string
	}{
		{name: "no block", config: `{}`, phrase: "block"},
		{name: "null", config: `null`, phrase: "block"},
		{name: "a list of blocks", config: `[alb]`, phrase: "array"},
		{name: "an unknown block", config: `istio: {}`, phrase: `unknown field "istio"`},
		{name: "an unknown field", config: `alb: {ingress: shop, stickinessConfig: {seconds: 1}}`, phrase: `unknown field "seconds"`},
		{name: "a name where a list belongs", config: `alb: {ingresses: shop}`, phrase: "ingresses"},
		{name: "alb without an Ingress", config: `alb: {}`, phrase: "alb needs ingress"},
		{name: "nginx without an Ingress", config: `nginx: {}`, phrase: "nginx needs stableIngress"},
		{name: "gateway without a route", config: `gateway: {rules: [web]}`, phrase: "gateway needs route"},
		{name: "ping-pong without a root Service", config: alb, change: onlyPingPong, phrase: "rootService"},
		{name: "ping-pong on nginx", config: nginx, change: onlyPingPong, phrase: "cannot swap"},
		{
			name: "no canary Service", config: alb, phrase: "canaryService",
			change: func(canary *v1alpha1.CanaryStrategy) { canary.CanaryService = "" },
		},
		{
			name: "alb copied and not moved", config: alb, phrase: "keep one",
			change: func(canary *v1alpha1.CanaryStrategy) { canary.TrafficRouting.ALB = &v1alpha1.ALBTrafficRouting{} },
		},
		{
			name: "nginx copied and not moved", config: nginx, phrase: "keep one",
			change: func(canary *v1alpha1.CanaryStrategy) { canary.TrafficRouting.Nginx = &v1alpha1.NginxTrafficRouting{} },
		},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			rollout := newRollout(t, test.config)
			if test.change != nil {
				test.change(rollout.Spec.Strategy.Canary)
			}
			_, err := readConfig(rollout)
			if err == nil || !strings.Contains(err.Error(), test.phrase) {
				t.Errorf("want an error that mentions %q, got %v", test.phrase, err)
			}
		})
	}
}
