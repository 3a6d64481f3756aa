package main

import (
	"cmp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

const (
	pluginName  = "noclobber/router"
	canaryPath  = "spec.strategy.canary"
	routingPath = canaryPath + ".trafficRouting"
)

// rollout holds the fields of an Argo Rollout that decide where its traffic goes.
type rollout struct {
	Metadata metav1.ObjectMeta `json:"metadata"`
	Spec     struct {
		Strategy struct {
			Canary canaryStrategy `json:"canary"`
		} `json:"strategy"`
	} `json:"spec"`
	Status struct {
		Canary struct {
			StablePingPong string `json:"stablePingPong"`
		} `json:"canary"`
	} `json:"status"`
}

type canaryStrategy struct {
	StableService string `json:"stableService"`
	CanaryService string `json:"canaryService"`
	PingPong      *struct {
		PingService string `json:"pingService"`
		PongService string `json:"pongService"`
	} `json:"pingPong"`
	TrafficRouting trafficRouting `json:"trafficRouting"`
	Steps          []step         `json:"steps"`
}

type trafficRouting struct {
	ALB     *albBlock   `json:"alb"`
	Nginx   *nginxBlock `json:"nginx"`
	Plugins struct {
		Ours *blocks `json:"noclobber/router"`
	} `json:"plugins"`
	ManagedRoutes []struct {
		Name string `json:"name"`
	} `json:"managedRoutes"`
	MaxTrafficWeight int32 `json:"maxTrafficWeight"`
}

// blocks is the plugin's configuration.
type blocks struct {
	ALB     *albBlock     `json:"alb"`
	Nginx   *nginxBlock   `json:"nginx"`
	Gateway *gatewayBlock `json:"gateway"`
}

type albBlock struct {
	Ingress          string             `json:"ingress"`
	Ingresses        []string           `json:"ingresses"`
	ServicePort      intstr.IntOrString `json:"servicePort"`
	RootService      string             `json:"rootService"`
	AnnotationPrefix string             `json:"annotationPrefix"`
	StickinessConfig struct {
		Enabled         bool  `json:"enabled"`
		DurationSeconds int32 `json:"durationSeconds"`
	} `json:"stickinessConfig"`
}

type nginxBlock struct {
	StableIngress                string            `json:"stableIngress"`
	StableIngresses              []string          `json:"stableIngresses"`
	AnnotationPrefix             string            `json:"annotationPrefix"`
	AdditionalIngressAnnotations map[string]string `json:"additionalIngressAnnotations"`
	CanaryIngressAnnotations     map[string]string `json:"canaryIngressAnnotations"`
}

type gatewayBlock struct {
	Route          string   `json:"route"`
	Routes         []string `json:"routes"`
	Rules          []string `json:"rules"`
	CopyNamedRules bool     `json:"copyNamedRules"`
}

type step struct {
	SetWeight      *int32          `json:"setWeight"`
	SetHeaderRoute *headerRoute    `json:"setHeaderRoute"`
	SetMirrorRoute *mirrorRoute    `json:"setMirrorRoute"`
	Experiment     *experimentStep `json:"experiment"`
}

// A headerRoute without a match removes the route of that name.
type headerRoute struct {
	Name  string `json:"name"`
	Match []struct {
		HeaderName  string `json:"headerName"`
		HeaderValue struct {
			Exact  string `json:"exact"`
			Prefix string `json:"prefix"`
			Regex  string `json:"regex"`
		} `json:"headerValue"`
	} `json:"match"`
}

type mirrorRoute struct {
	Match []struct{} `json:"match"`
}

type experimentStep struct {
	Templates []struct {
		Name   string `json:"name"`
		Weight *int32 `json:"weight"`
	} `json:"templates"`
}

// decodeRollout refuses an unknown field only in the plugin's configuration, as the plugin does.
func decodeRollout(d *document) (*rollout, error) {
	r := &rollout{}
	err := d.decodePart(r, func(path string) bool { return strings.HasPrefix(path, routingPath+".plugins."+pluginName+".") })
	return r, err
}

func (r *rollout) strategy() *canaryStrategy { return &r.Spec.Strategy.Canary }

// blocks returns each router's block, whether it is the plugin's or directly under trafficRouting.
func (r *rollout) blocks() blocks {
	routing := r.strategy().TrafficRouting
	var all blocks
	if routing.Plugins.Ours != nil {
		all = *routing.Plugins.Ours
	}
	all.ALB = cmp.Or(all.ALB, routing.ALB)
	all.Nginx = cmp.Or(all.Nginx, routing.Nginx)
	return all
}

// services returns the stable and the canary Service. With ping-pong, the status says which is which.
func (r *rollout) services() (stable, canary string) {
	strategy := r.strategy()
	switch {
	case strategy.PingPong == nil:
		return strategy.StableService, strategy.CanaryService
	case r.Status.Canary.StablePingPong == "ping":
		return strategy.PingPong.PingService, strategy.PingPong.PongService
	default:
		return strategy.PingPong.PongService, strategy.PingPong.PingService
	}
}

func (r *rollout) totalWeight() int32 {
	return cmp.Or(r.strategy().TrafficRouting.MaxTrafficWeight, 100)
}

func (r *rollout) managedRoutes() []string {
	var names []string
	for _, route := range r.strategy().TrafficRouting.ManagedRoutes {
		names = append(names, route.Name)
	}
	return names
}

// joinNames joins a pair of fields such as ingress and ingresses.
func joinNames(single string, several []string) []string {
	if single == "" {
		return several
	}
	return slices.Concat([]string{single}, several)
}

func (b *albBlock) names() []string     { return joinNames(b.Ingress, b.Ingresses) }
func (b *nginxBlock) names() []string   { return joinNames(b.StableIngress, b.StableIngresses) }
func (b *gatewayBlock) names() []string { return joinNames(b.Route, b.Routes) }

// configurationFaults returns why the controller or the plugin would not start the Rollout at all.
func (r *rollout) configurationFaults() []string {
	var faults []string
	addIf := func(isFault bool, message string) {
		if isFault {
			faults = append(faults, message)
		}
	}
	strategy := r.strategy()
	routing := strategy.TrafficRouting
	plugin := routing.Plugins.Ours
	if plugin != nil {
		addIf(*plugin == blocks{}, pluginName+" has nothing to route; add an alb, nginx or gateway block")
		addIf(plugin.ALB != nil && routing.ALB != nil, "alb is here and under "+pluginName+"; keep one of the two")
		addIf(plugin.Nginx != nil && routing.Nginx != nil, "nginx is here and under "+pluginName+"; keep one of the two")
	}

	all := r.blocks()
	if all.ALB != nil || all.Gateway != nil {
		stable, canary := r.services()
		addIf(stable == "" || canary == "", "two Services are needed; set stableService and canaryService, or both of pingPong")
	}
	if all.ALB != nil {
		addIf(len(all.ALB.names()) == 0, "alb names no Ingress; set ingress or ingresses")
		addIf(strategy.PingPong != nil && all.ALB.RootService == "", "with pingPong, alb needs a name for its action; set rootService")
	}
	if all.Nginx != nil {
		addIf(len(all.Nginx.names()) == 0, "nginx names no Ingress; set stableIngress or stableIngresses")
		addIf(strategy.StableService == "" || strategy.CanaryService == "", "nginx needs two Services; set stableService and canaryService")
	}
	if all.Gateway != nil {
		addIf(len(all.Gateway.names()) == 0, "gateway names no route; set route or routes")
	}
	return faults
}
