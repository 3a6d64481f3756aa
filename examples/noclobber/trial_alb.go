package main

import (
	"cmp"
	"fmt"

	networkingv1 "k8s.io/api/networking/v1"

	library "github.com/noclobber/noclobber"
	"github.com/noclobber/noclobber/albaction"
)

// albRouter maps a Rollout's alb block to an albaction.Router, as the plugin does.
type albRouter struct {
	rollout *rollout
	block   *albBlock
	router  albaction.Router
	heldObjects[*networkingv1.Ingress]
}

func (t *trial) albRouter(block *albBlock) *albRouter {
	manifests := t.objects.ingresses.named(t.doc, block.names()...)
	held := heldObjects[*networkingv1.Ingress]{manifests: manifests, live: hold(t, manifests)}
	router := albaction.Router{
		Owner:        albaction.Owner{Name: t.doc.name, Prefix: block.AnnotationPrefix},
		Ingresses:    block.names(),
		HeaderRoutes: t.rollout.managedRoutes(),
		Gone:         t.isGone,
		Services:     t.services(possibleServices(held.live...)),
	}
	return &albRouter{rollout: t.rollout, block: block, router: router, heldObjects: held}
}

func (r *albRouter) setWeights(wanted stepWeights) ([]library.Finding, error) {
	changes, err := r.router.SetWeights(r.live, r.split(wanted))
	return r.write(changes), err
}

func (r *albRouter) setHeaderRoute(route *headerRoute) ([]library.Finding, error) {
	if len(route.Match) == 0 {
		return r.write(r.router.RemoveHeaderRoutes(r.live, route.Name)), nil
	}
	headers := map[string][]string{}
	for _, match := range route.Match {
		value := match.HeaderValue.Exact
		if value == "" && match.HeaderValue.Prefix != "" {
			value = match.HeaderValue.Prefix + "*"
		}
		if value == "" {
			return nil, fmt.Errorf("on an ALB, the header %q needs an exact or a prefix value", match.HeaderName)
		}
		headers[match.HeaderName] = append(headers[match.HeaderName], value)
	}
	_, canary := r.rollout.services()
	changes, err := r.router.SetHeaderRoute(r.live, albaction.HeaderRoute{
		Name:       route.Name,
		Base:       r.action(),
		Headers:    headers,
		Target:     r.target(canary, 0),
		Stickiness: r.stickiness(),
	})
	return r.write(changes), err
}

func (r *albRouter) tryAbort() []library.Finding {
	return r.router.Abort(r.live, r.split(stepWeights{})).Findings
}

func (r *albRouter) write(changes albaction.Changes) []library.Finding {
	applyUpdates(r.live, changes.Update)
	return changes.Findings
}

func (r *albRouter) split(wanted stepWeights) albaction.Split {
	stable, canary := r.rollout.services()
	split := albaction.Split{
		Actions:    []string{r.action()},
		Stable:     r.target(stable, 0),
		Others:     []albaction.Target{r.target(canary, wanted.canary)},
		Total:      r.rollout.totalWeight(),
		Stickiness: r.stickiness(),
	}
	for _, experiment := range wanted.experiments {
		split.Others = append(split.Others, r.target(experiment.service, experiment.weight))
	}
	return split
}

func (r *albRouter) action() string {
	return cmp.Or(r.block.RootService, r.rollout.strategy().StableService)
}

func (r *albRouter) target(service string, weight int32) albaction.Target {
	return albaction.Target{Service: service, Port: r.block.ServicePort, Weight: weight}
}

// stickiness reads "enabled: false" as not set, as Argo Rollouts does.
func (r *albRouter) stickiness() *albaction.Stickiness {
	config := r.block.StickinessConfig
	if !config.Enabled {
		return nil
	}
	return &albaction.Stickiness{Enabled: true, DurationSeconds: config.DurationSeconds}
}
