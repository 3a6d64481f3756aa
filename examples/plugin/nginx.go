package main

import (
	"slices"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/noclobber/noclobber"
	"github.com/noclobber/noclobber/nginx"
)

// nginxRouter maps a Rollout to an nginx.Router.
type nginxRouter struct {
	configured bool
	router     nginx.Router
	live       []*nginx.Ingress
}

func newNginxRouter(
	rollout *v1alpha1.Rollout, configured *v1alpha1.NginxTrafficRouting,
	live []*nginx.Ingress, services []*corev1.Service,
) nginxRouter {
	block := ptr.Deref(configured, v1alpha1.NginxTrafficRouting{})
	strategy := rollout.Spec.Strategy.Canary
	router := nginx.Router{
		Stables: names(block.StableIngress, block.StableIngresses),
		Canary: nginx.Canary{
			Owner:         *metav1.NewControllerRef(rollout, rolloutKind),
			StableService: strategy.StableService,
			CanaryService: strategy.CanaryService,
			WeightTotal:   ptr.Deref(strategy.TrafficRouting.MaxTrafficWeight, 0),
			Prefix:        block.AnnotationPrefix,
			Annotations:   block.AdditionalIngressAnnotations,
			Verbatim:      block.CanaryIngressAnnotations,
		},
		Services: services,
	}
	return nginxRouter{configured: configured != nil, router: router, live: live}
}

func (r nginxRouter) hasBlock() bool { return r.configured }

func (r nginxRouter) setWeights(w weights) (plan, error) {
	changes, err := r.router.SetWeight(r.live, w.canary)
	planned := nginxPlan(changes)
	if len(w.experiments) > 0 {
		planned.findings = append(planned.findings, noclobber.Finding{
			Code:    codeUnsupported,
			Message: "nginx has one canary, so the experiment gets no requests through nginx",
		})
	}
	return planned, err
}

func (r nginxRouter) setHeaderRoute(*v1alpha1.SetHeaderRoute) (plan, error) {
	finding := noclobber.Finding{
		Code:    codeUnsupported,
		Message: "setHeaderRoute has no effect on nginx; there, set canary-by-header in additionalIngressAnnotations",
	}
	return plan{findings: []noclobber.Finding{finding}}, nil
}

func (r nginxRouter) removeHeaderRoutes(...string) plan { return plan{} }

func (r nginxRouter) abort() plan { return nginxPlan(r.router.Abort(r.live)) }

func (r nginxRouter) release() plan { return nginxPlan(r.router.Release(r.live)) }

// nginxPlan puts the writes in the order that nginx.Changes asks for.
func nginxPlan(changes nginx.Changes) plan {
	writes := slices.Concat(
		writesOf(updateVerb, changes.Update),
		writesOf(deleteVerb, changes.Delete),
		writesOf(createVerb, changes.Create),
	)
	return plan{writes: writes, findings: changes.Findings}
}
