package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// config is the plugin's entry in a Rollout's trafficRouting.plugins.
type config struct {
	ALB     *albConfig                    `json:"alb"`
	Nginx   *v1alpha1.NginxTrafficRouting `json:"nginx"`
	Gateway *gatewayConfig                `json:"gateway"`
}

// albConfig is Argo Rollouts' alb block, with a port that may be a name or left out.
type albConfig struct {
	v1alpha1.ALBTrafficRouting
	ServicePort intstr.IntOrString `json:"servicePort"`
}

// gatewayConfig names Gateway API routes of any kind.
type gatewayConfig struct {
	Route  string   `json:"route"`
	Routes []string `json:"routes"`
	// Rules limits the weights to the rules of these names.
	Rules []string `json:"rules"`
	// CopyNamedRules lets a header route copy a named rule. A policy that is
	// attached to the name, such as a login, does not cover the copy.
	CopyNamedRules bool `json:"copyNamedRules"`
}

// readConfig returns what it could read even beside an error, so that a
// mistake in the configuration does not stop an abort.
func readConfig(rollout *v1alpha1.Rollout) (config, error) {
	canary := rollout.Spec.Strategy.Canary
	decoder := json.NewDecoder(bytes.NewReader(canary.TrafficRouting.Plugins[pluginName]))
	decoder.DisallowUnknownFields()

	var c config
	err := decoder.Decode(&c)
	if err == nil {
		err = c.validate(canary)
	}
	if err != nil {
		return c, fmt.Errorf("trafficRouting.plugins[%s]: %w", pluginName, err)
	}
	return c, nil
}

// validate checks what Argo Rollouts checks only for its own routers.
func (c config) validate(canary *v1alpha1.CanaryStrategy) error {
	if c == (config{}) {
		return errors.New("add an alb, nginx or gateway block")
	}
	hasServices := canary.StableService != "" && canary.CanaryService != ""
	if !hasServices && canary.PingPong == nil {
		return errors.New("set the Rollout's stableService and canaryService")
	}
	if c.ALB != nil {
		switch {
		case canary.TrafficRouting.ALB != nil:
			return errors.New("alb is also directly under trafficRouting; keep one of the two")
		case len(names(c.ALB.Ingress, c.ALB.Ingresses)) == 0:
			return errors.New("alb needs ingress or ingresses")
		case canary.PingPong != nil && c.ALB.RootService == "":
			return errors.New("alb needs rootService when the Rollout has pingPong")
		}
	}
	if c.Nginx != nil {
		switch {
		case canary.TrafficRouting.Nginx != nil:
			return errors.New("nginx is also directly under trafficRouting; keep one of the two")
		case len(names(c.Nginx.StableIngress, c.Nginx.StableIngresses)) == 0:
			return errors.New("nginx needs stableIngress or stableIngresses")
		case !hasServices:
			return errors.New("nginx cannot swap ping and pong; also set the Rollout's stableService and canaryService")
		}
	}
	if c.Gateway != nil && len(names(c.Gateway.Route, c.Gateway.Routes)) == 0 {
		return errors.New("gateway needs route or routes")
	}
	return nil
}

// names joins a pair of fields such as ingress and ingresses.
func names(single string, several []string) []string {
	if single == "" {
		return several
	}
	return append([]string{single}, several...)
}

// managedRoutes returns the names that the Rollout's header routes may have, by precedence.
func managedRoutes(rollout *v1alpha1.Rollout) []string {
	var routeNames []string
	for _, route := range rollout.Spec.Strategy.Canary.TrafficRouting.ManagedRoutes {
		routeNames = append(routeNames, route.Name)
	}
	return routeNames
}
