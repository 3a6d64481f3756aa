package main

import (
	"errors"
	"fmt"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"k8s.io/utils/ptr"
)

// Argo Rollouts lets a Rollout with a plugin have any step. The checks in this
// file refuse the steps that none of the configured Routers can carry out.

func (c config) hasOnlyNginx() bool {
	return c.Nginx != nil && c == config{Nginx: c.Nginx}
}

func checkHeaderRoute(c config, step *v1alpha1.SetHeaderRoute) error {
	if step == nil || len(step.Match) == 0 || !c.hasOnlyNginx() {
		return nil
	}
	return fmt.Errorf("setHeaderRoute %q: nginx has no header routes; "+
		"remove the step, and set canary-by-header in additionalIngressAnnotations", step.Name)
}

func checkMirrorRoute(step *v1alpha1.SetMirrorRoute) error {
	if step == nil || len(step.Match) == 0 {
		return nil
	}
	return fmt.Errorf("setMirrorRoute %q: %s cannot mirror requests; remove the step", step.Name, pluginName)
}

func checkExperiments(c config, experiments []v1alpha1.WeightDestination) error {
	if len(experiments) == 0 || !c.hasOnlyNginx() {
		return nil
	}
	return errors.New("nginx has one canary, and cannot send traffic to an experiment; remove the weights of its templates")
}

// checkPassedSteps refuses a raise after a step that could not be carried out.
// The controller passes such a step if it comes before the canary has pods;
// see directionOfNewRoute. A full promotion skips the steps, so it is let through.
func checkPassedSteps(rollout *v1alpha1.Rollout, c config) error {
	if rollout.Status.PromoteFull || isReturningToStable(rollout) {
		return nil
	}
	steps := rollout.Spec.Strategy.Canary.Steps
	passed := min(int(ptr.Deref(rollout.Status.CurrentStepIndex, 0)), len(steps))
	var errs []error
	for _, step := range steps[:max(passed, 0)] {
		errs = append(errs, checkHeaderRoute(c, step.SetHeaderRoute), checkMirrorRoute(step.SetMirrorRoute))
	}
	return errors.Join(errs...)
}
