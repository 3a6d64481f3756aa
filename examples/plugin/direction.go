package main

import (
	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
)

// direction says what a fault means for a call. Each Router judges its own
// objects. The direction covers what no Router sees: the other Routers, the
// configuration, and the answers of the API server.
type direction int

const (
	// up adds traffic. After a fault nothing is written, and the sync ends.
	up direction = iota
	// hold is as up, but a fault is a finding and the sync goes on. A paused
	// Rollout needs its syncs, since they run the analysis that may abort it.
	hold
	// back takes traffic away. A fault is a finding, and stops no other write.
	back
)

// weights is what the controller asks for. The stable release gets the rest.
type weights struct {
	canary      int32
	experiments []v1alpha1.WeightDestination
}

func (w weights) areZero() bool { return !w.exceed(weights{}) }

// exceed reports whether the canary or any experiment has more in w than in other.
func (w weights) exceed(other weights) bool {
	otherWeights := map[string]int32{}
	for _, experiment := range other.experiments {
		otherWeights[experiment.ServiceName] = experiment.Weight
	}
	for _, experiment := range w.experiments {
		if experiment.Weight > otherWeights[experiment.ServiceName] {
			return true
		}
	}
	return w.canary > other.canary
}

// directionOfWeights compares the wanted weights with those in the Rollout's
// status, which the controller stores after each call that returns no error.
func directionOfWeights(rollout *v1alpha1.Rollout, wanted weights) direction {
	var last weights
	stored := rollout.Status.Canary.Weights
	if stored != nil {
		last = weights{canary: stored.Canary.Weight, experiments: stored.Additional}
	}
	switch {
	case rollout.Status.Abort:
		return back
	case wanted.exceed(last) || isPingPongCutover(rollout):
		return up
	case last.exceed(wanted):
		return back
	default:
		return hold
	}
}

// directionOfNewRoute lets a hotfix start on broken objects. A new revision
// runs the first step before it has pods, and before the weight of the
// revision that it replaces has been taken back.
func directionOfNewRoute(rollout *v1alpha1.Rollout) direction {
	stored := rollout.Status.Canary.Weights
	isNewRevision := stored == nil || stored.Canary.PodTemplateHash != rollout.Status.CurrentPodHash
	if isNewRevision || rollout.Status.UpdatedReplicas == 0 || isReturningToStable(rollout) {
		return hold
	}
	return up
}

// isPingPongCutover reports whether ping and pong have swapped since the last
// weights. The canary's weight is then 0, yet all traffic moves to the new
// release, and the old pods are removed next.
func isPingPongCutover(rollout *v1alpha1.Rollout) bool {
	stored := rollout.Status.Canary.Weights
	if rollout.Spec.Strategy.Canary.PingPong == nil || stored == nil {
		return false
	}
	return stored.Stable.PodTemplateHash != rollout.Status.StableRS
}

// isReturningToStable reports whether the release that the Rollout wants is the stable one.
func isReturningToStable(rollout *v1alpha1.Rollout) bool {
	return rollout.Status.Abort || rollout.Status.CurrentPodHash == rollout.Status.StableRS
}
