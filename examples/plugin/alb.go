package main

import (
	"cmp"
	"fmt"
	"math"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/argoproj/argo-rollouts/rollout/trafficrouting"
	"github.com/argoproj/argo-rollouts/utils/weightutil"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/noclobber/noclobber/albaction"
)

// albRouter maps a Rollout to an albaction.Router.
type albRouter struct {
	rollout    *v1alpha1.Rollout
	block      albConfig
	configured bool
	router     albaction.Router
	live       []*albaction.Ingress
}

func newALBRouter(
	rollout *v1alpha1.Rollout, configured *albConfig,
	live []*albaction.Ingress, services []*corev1.Service, gone func(owner string) bool,
) albRouter {
	block := ptr.Deref(configured, albConfig{})
	router := albaction.Router{
		Owner:           albaction.Owner{Name: rollout.Name, Prefix: block.AnnotationPrefix},
		Ingresses:       names(block.Ingress, block.Ingresses),
		HeaderRoutes:    managedRoutes(rollout),
		Gone:            gone,
		Services:        services,
		BesideStockArgo: true,
	}
	return albRouter{rollout: rollout, block: block, configured: configured != nil, router: router, live: live}
}

func (r albRouter) hasBlock() bool { return r.configured }

func (r albRouter) setWeights(w weights) (plan, error) {
	changes, err := r.router.SetWeights(r.live, r.split(w))
	return albPlan(changes), err
}

func (r albRouter) setHeaderRoute(step *v1alpha1.SetHeaderRoute) (plan, error) {
	headers, err := albHeaders(step)
	if err != nil {
		return plan{}, err
	}
	_, canary := trafficrouting.GetStableAndCanaryServices(r.rollout, true)
	changes, err := r.router.SetHeaderRoute(r.live, albaction.HeaderRoute{
		Name:       step.Name,
		Base:       r.action(),
		Headers:    headers,
		Target:     r.target(canary, 0),
		Stickiness: r.stickiness(),
	})
	return albPlan(changes), err
}

func (r albRouter) removeHeaderRoutes(names ...string) plan {
	return albPlan(r.router.RemoveHeaderRoutes(r.live, names...))
}

func (r albRouter) abort() plan { return albPlan(r.router.Abort(r.live, r.split(weights{}))) }

func (r albRouter) release() plan { return albPlan(r.router.Release(r.live)) }

func (r albRouter) split(w weights) albaction.Split {
	// With ping-pong, the two Services swap at each promotion.
	stable, canary := trafficrouting.GetStableAndCanaryServices(r.rollout, true)
	split := albaction.Split{
		Actions:    []string{r.action()},
		Stable:     r.target(stable, 0),
		Others:     []albaction.Target{r.target(canary, w.canary)},
		Total:      weightutil.MaxTrafficWeight(r.rollout),
		Stickiness: r.stickiness(),
	}
	for _, experiment := range w.experiments {
		split.Others = append(split.Others, r.target(experiment.ServiceName, experiment.Weight))
	}
	return split
}

func (r albRouter) action() string {
	return cmp.Or(r.block.RootService, r.rollout.Spec.Strategy.Canary.StableService)
}

func (r albRouter) target(service string, weight int32) albaction.Target {
	return albaction.Target{Service: service, Port: r.block.ServicePort, Weight: weight}
}

// stickiness reads "enabled: false" as not set, as Argo Rollouts does.
func (r albRouter) stickiness() *albaction.Stickiness {
	sticky := r.block.StickinessConfig
	if sticky == nil || !sticky.Enabled {
		return nil
	}
	// A duration that is out of range must stay so, for the Router to refuse it.
	seconds := max(0, min(sticky.DurationSeconds, math.MaxInt32))
	return &albaction.Stickiness{Enabled: true, DurationSeconds: int32(seconds)}
}

// albHeaders lets a header that is named twice have either value, as Argo Rollouts does.
func albHeaders(step *v1alpha1.SetHeaderRoute) (map[string][]string, error) {
	headers := map[string][]string{}
	for _, match := range step.Match {
		value := ptr.Deref(match.HeaderValue, v1alpha1.StringMatch{})
		switch {
		case value.Exact != "":
			headers[match.HeaderName] = append(headers[match.HeaderName], value.Exact)
		case value.Prefix != "":
			headers[match.HeaderName] = append(headers[match.HeaderName], value.Prefix+"*")
		default:
			return nil, fmt.Errorf("setHeaderRoute %q: on an ALB, header %q needs an exact or a prefix value", step.Name, match.HeaderName)
		}
	}
	return headers, nil
}

func albPlan(changes albaction.Changes) plan {
	return plan{writes: writesOf(updateVerb, changes.Update), findings: changes.Findings}
}
