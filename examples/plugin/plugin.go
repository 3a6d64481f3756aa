package main

import (
	"context"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/argoproj/argo-rollouts/utils/plugin/types"
	"github.com/argoproj/argo-rollouts/utils/weightutil"
)

const pluginName = "noclobber/router"

// plugin has the methods of a traffic router. In one sync of a Rollout the
// controller calls RemoveManagedRoutes, SetHeaderRoute, SetMirrorRoute,
// UpdateHash, SetWeight and VerifyWeight, in that order, where they apply.
// The first error ends the sync, with no scaling and no status.
type plugin struct {
	cluster *cluster
	events  *events
}

// Type names the router in the controller's log.
func (p *plugin) Type() string { return pluginName }

// InitPlugin connects with the controller's own credentials.
func (p *plugin) InitPlugin() types.RpcError {
	cluster, err := connect()
	if err != nil {
		return types.RpcError{ErrorString: err.Error()}
	}
	p.cluster = cluster
	p.events = newEvents(cluster.client)
	return types.RpcError{}
}

// UpdateHash has nothing to do, because every Router addresses Services and not pods.
func (p *plugin) UpdateHash(*v1alpha1.Rollout, string, string, []v1alpha1.WeightDestination) types.RpcError {
	return types.RpcError{}
}

// SetWeight gives the canary and the experiments their weights.
func (p *plugin) SetWeight(rollout *v1alpha1.Rollout, canary int32, experiments []v1alpha1.WeightDestination) types.RpcError {
	wanted := weights{canary: canary, experiments: experiments}
	c := newCall(p.cluster, rollout, directionOfWeights(rollout, wanted))
	c.includeDroppedBlocks = true
	if c.direction == up {
		c.refuse(checkPassedSteps(rollout, c.config))
		c.refuse(checkExperiments(c.config, experiments))
	}
	setWeights := func(r router) (plan, error) {
		if rollout.Status.Abort && wanted.areZero() {
			return r.abort(), nil
		}
		return r.setWeights(wanted)
	}
	c.ask = func(r router) (plan, error) {
		if r.hasBlock() {
			return setWeights(r)
		}
		if c.configErr == nil {
			return r.release(), nil
		}
		// The block may only be mistyped. The Router then takes traffic back by
		// its records, and the configuration's error is the one fault to show.
		planned, _ := setWeights(r)
		return plan{writes: planned.writes}, nil
	}
	return p.run(c)
}

// SetHeaderRoute adds a header route or, if the step has no match, removes it.
func (p *plugin) SetHeaderRoute(rollout *v1alpha1.Rollout, step *v1alpha1.SetHeaderRoute) types.RpcError {
	// An abort goes back to the first step, and the controller runs that step
	// again. Its route would send requests to the aborted release.
	if rollout.Status.Abort {
		return types.RpcError{}
	}
	if len(step.Match) == 0 {
		return p.removeHeaderRoutes(rollout, step.Name)
	}
	c := newCall(p.cluster, rollout, directionOfNewRoute(rollout))
	c.refuse(checkHeaderRoute(c.config, step))
	c.ask = func(r router) (plan, error) { return r.setHeaderRoute(step) }
	return p.run(c)
}

// SetMirrorRoute refuses to add a mirror route. There is never one to remove.
func (p *plugin) SetMirrorRoute(rollout *v1alpha1.Rollout, step *v1alpha1.SetMirrorRoute) types.RpcError {
	err := checkMirrorRoute(step)
	if err == nil || rollout.Status.Abort {
		return types.RpcError{}
	}
	c := newCall(p.cluster, rollout, directionOfNewRoute(rollout))
	c.refuse(err)
	return p.run(c)
}

// RemoveManagedRoutes removes all header routes. It moves no weight, because
// the controller calls it before it checks that the stable release has pods.
func (p *plugin) RemoveManagedRoutes(rollout *v1alpha1.Rollout) types.RpcError {
	return p.removeHeaderRoutes(rollout)
}

func (p *plugin) removeHeaderRoutes(rollout *v1alpha1.Rollout, names ...string) types.RpcError {
	c := newCall(p.cluster, rollout, back)
	c.ask = func(r router) (plan, error) {
		planned := r.removeHeaderRoutes(names...)
		if rollout.Status.Abort {
			// Abort comes next, removes more, and reports whatever is then left.
			planned.findings = nil
		}
		return planned, nil
	}
	return p.run(c)
}

// VerifyWeight reports whether the calls of this sync were applied in full.
// If not, the controller stays on a setWeight step and syncs again soon.
func (p *plugin) VerifyWeight(rollout *v1alpha1.Rollout, canary int32, _ []v1alpha1.WeightDestination) (types.RpcVerified, types.RpcError) {
	allApplied := p.events.endSync(rollout)
	if allApplied {
		return types.Verified, types.RpcError{}
	}
	// With dynamicStableScale the way back can start at the full weight. There
	// the controller ends the sync on a plain "no", and so would never scale the
	// stable release up. It goes on if the "no" comes with an error.
	if canary == weightutil.MaxTrafficWeight(rollout) && isReturningToStable(rollout) {
		return types.NotVerified, types.RpcError{ErrorString: "see the Rollout's not-applied events"}
	}
	return types.NotVerified, types.RpcError{}
}

// run makes a call and shows its outcome on the Rollout.
func (p *plugin) run(c *call) types.RpcError {
	ctx := context.Background()
	findings, err := c.run(ctx)
	if err != nil {
		p.events.showRefusal(ctx, c.rollout, err)
		return types.RpcError{ErrorString: err.Error()}
	}
	p.events.showFindings(ctx, c.rollout, findings)
	return types.RpcError{}
}
