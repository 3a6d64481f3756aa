package main

import (
	"strings"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/argoproj/argo-rollouts/rollout/trafficrouting"
	"github.com/argoproj/argo-rollouts/utils/weightutil"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/noclobber/noclobber/gatewayroute"
)

// gatewayRouter maps a Rollout to a gatewayroute.Router.
type gatewayRouter struct {
	rollout    *v1alpha1.Rollout
	block      gatewayConfig
	configured bool
	router     gatewayroute.Router
	live       []*gatewayroute.Route
}

func newGatewayRouter(
	rollout *v1alpha1.Rollout, configured *gatewayConfig,
	live []*gatewayroute.Route, services []*corev1.Service, gone func(rollout string) bool,
) gatewayRouter {
	block := ptr.Deref(configured, gatewayConfig{})
	ownerPrefix := rollout.Namespace + "/"
	router := gatewayroute.Router{
		Owner:        ownerPrefix + rollout.Name,
		Routes:       names(block.Route, block.Routes),
		HeaderRoutes: managedRoutes(rollout),
		Services:     services,
		// The plugin edits only the routes in a Rollout's own namespace, so an
		// owner with another prefix belongs to some other controller.
		Gone: func(owner string) bool {
			name, isRollout := strings.CutPrefix(owner, ownerPrefix)
			return isRollout && gone(name)
		},
	}
	return gatewayRouter{rollout: rollout, block: block, configured: configured != nil, router: router, live: live}
}

func (r gatewayRouter) hasBlock() bool { return r.configured }

func (r gatewayRouter) setWeights(w weights) (plan, error) {
	changes, err := r.router.SetWeights(r.live, r.split(w))
	return gatewayPlan(changes), err
}

func (r gatewayRouter) setHeaderRoute(step *v1alpha1.SetHeaderRoute) (plan, error) {
	stable, canary := trafficrouting.GetStableAndCanaryServices(r.rollout, true)
	route := gatewayroute.HeaderRoute{
		Name:           step.Name,
		Base:           gatewayroute.Backend{Name: stable},
		Target:         gatewayroute.Backend{Name: canary},
		CopyNamedRules: r.block.CopyNamedRules,
	}
	for _, match := range step.Match {
		route.Headers = append(route.Headers, gatewayHeader(match))
	}
	changes, err := r.router.SetHeaderRoute(r.live, route)
	return gatewayPlan(changes), err
}

func (r gatewayRouter) removeHeaderRoutes(names ...string) plan {
	return gatewayPlan(r.router.RemoveHeaderRoutes(r.live, names...))
}

func (r gatewayRouter) abort() plan { return gatewayPlan(r.router.Abort(r.live, r.split(weights{}))) }

func (r gatewayRouter) release() plan { return gatewayPlan(r.router.Release(r.live)) }

func (r gatewayRouter) split(w weights) gatewayroute.Split {
	stable, canary := trafficrouting.GetStableAndCanaryServices(r.rollout, true)
	split := gatewayroute.Split{
		Stable: gatewayroute.Backend{Name: stable},
		Others: []gatewayroute.Backend{{Name: canary, Weight: w.canary}},
		Total:  weightutil.MaxTrafficWeight(r.rollout),
		Rules:  r.block.Rules,
	}
	for _, experiment := range w.experiments {
		split.Others = append(split.Others, gatewayroute.Backend{Name: experiment.ServiceName, Weight: experiment.Weight})
	}
	return split
}

func gatewayHeader(match v1alpha1.HeaderRoutingMatch) gatewayroute.Header {
	value := ptr.Deref(match.HeaderValue, v1alpha1.StringMatch{})
	switch {
	case value.Prefix != "":
		return gatewayroute.Header{Name: match.HeaderName, Value: value.Prefix, Type: gatewayroute.Prefix}
	case value.Regex != "":
		return gatewayroute.Header{Name: match.HeaderName, Value: value.Regex, Type: gatewayroute.Regex}
	default:
		return gatewayroute.Header{Name: match.HeaderName, Value: value.Exact, Type: gatewayroute.Exact}
	}
}

func gatewayPlan(changes gatewayroute.Changes) plan {
	return plan{writes: writesOf(updateVerb, changes.Update), findings: changes.Findings}
}
