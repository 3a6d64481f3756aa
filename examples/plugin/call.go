package main

import (
	"context"
	"errors"
	"slices"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/noclobber/noclobber"
)

// maxAttempts limits how often a call starts again after someone else's write.
const maxAttempts = 5

// call is one request of the controller, carried out on all of a Rollout's routers.
type call struct {
	cluster   *cluster
	rollout   *v1alpha1.Rollout
	direction direction
	config    config
	configErr error

	// ask gets one router's plan.
	ask func(router) (plan, error)
	// includeDroppedBlocks also asks the routers that have no block in the
	// configuration. They may hold objects from a time when they had one.
	includeDroppedBlocks bool
	// refusal holds the faults that are known before any object is read.
	refusal error
}

func newCall(cluster *cluster, rollout *v1alpha1.Rollout, d direction) *call {
	c := &call{cluster: cluster, rollout: rollout, direction: d}
	c.config, c.configErr = readConfig(rollout)
	c.refuse(c.configErr)
	return c
}

// refuse adds a fault. A nil error is none.
func (c *call) refuse(err error) {
	c.refusal = errors.Join(c.refusal, err)
}

// run returns an error only on the way up. In the other directions each fault
// becomes a not-applied finding.
func (c *call) run(ctx context.Context) ([]noclobber.Finding, error) {
	var findings []noclobber.Finding
	var faults []error
	if c.refusal == nil || c.direction == back {
		for range maxAttempts {
			findings, faults = c.attempt(ctx)
			if !slices.ContainsFunc(faults, isStale) {
				break
			}
		}
	}
	if c.refusal != nil {
		faults = append(faults, c.refusal)
	}

	if c.direction == up {
		return findings, errors.Join(faults...)
	}
	for _, fault := range faults {
		findings = append(findings, noclobber.Finding{Code: codeNotApplied, Message: fault.Error()})
	}
	return findings, nil
}

// attempt reads the objects afresh, plans with every router, and only then writes.
func (c *call) attempt(ctx context.Context) ([]noclobber.Finding, []error) {
	routers, faults := c.routers(ctx)
	var all plan
	for _, r := range routers {
		if !r.hasBlock() && !c.includeDroppedBlocks {
			continue
		}
		planned, err := c.ask(r)
		if err != nil {
			faults = append(faults, err)
			continue
		}
		all.writes = append(all.writes, planned.writes...)
		all.findings = append(all.findings, planned.findings...)
	}

	// A dry run shows whether an admission policy would refuse a later write,
	// before the first one adds traffic.
	if c.direction == up && len(faults) == 0 && len(all.writes) > 1 {
		faults = sendAll(ctx, client.NewDryRunClient(c.cluster.client), all.writes)
	}
	if c.direction != back && len(faults) > 0 {
		return all.findings, faults
	}
	return all.findings, append(faults, sendAll(ctx, c.cluster.client, all.writes)...)
}

// routers returns each router whose objects could be read, and the errors of the reads.
func (c *call) routers(ctx context.Context) (routers []router, faults []error) {
	namespace := c.rollout.Namespace
	gone := func(rollout string) bool { return c.cluster.rolloutIsGone(ctx, namespace, rollout) }

	// A Router can take traffic back without the Services.
	services, err := c.cluster.services(ctx, namespace)
	if err != nil {
		faults = append(faults, err)
	}

	ingresses, err := c.cluster.ingresses(ctx, namespace)
	if err != nil {
		faults = append(faults, err)
	}
	// A block directly under trafficRouting belongs to Argo Rollouts' own router.
	stock := c.rollout.Spec.Strategy.Canary.TrafficRouting
	if err == nil && stock.ALB == nil {
		routers = append(routers, newALBRouter(c.rollout, c.config.ALB, ingresses, services, gone))
	}
	if err == nil && stock.Nginx == nil {
		routers = append(routers, newNginxRouter(c.rollout, c.config.Nginx, ingresses, services))
	}

	// Routes cost several requests, and may be forbidden to a user who has none.
	// Without a block they are read only to take traffic back, and a failure is no fault.
	hasGatewayBlock := c.config.Gateway != nil
	if hasGatewayBlock || (c.includeDroppedBlocks && c.direction == back) {
		routes, err := c.cluster.routes(ctx, namespace)
		if err != nil && hasGatewayBlock {
			faults = append(faults, err)
		}
		routers = append(routers, newGatewayRouter(c.rollout, c.config.Gateway, routes, services, gone))
	}
	return routers, faults
}

// isStale reports whether a write failed because the object changed after it was read.
func isStale(err error) bool {
	return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) || apierrors.IsNotFound(err)
}
