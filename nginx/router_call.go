package nginx

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/noclobber/noclobber/internal/fault"
	"github.com/noclobber/noclobber/internal/finding"
	"github.com/noclobber/noclobber/internal/routing"
	"github.com/noclobber/noclobber/nginx/internal/keys"
)

// A call is one call of a Router: what it found in the namespace, and what it
// has decided so far. It has four steps:
//
//  1. [call.findCanaries] finds the stable Ingresses and the owner's canaries.
//  2. [call.chooseDirection] or [call.takeAllBack] makes it a raise or a retreat.
//  3. [call.decideOutcomes] decides what becomes of each canary.
//  4. [call.finish] checks a forecast of the namespace, and lists the writes.
type call struct {
	*template
	// wanted is what the template's keys tell nginx.
	wanted keys.Policy

	namespace string
	live      []*Ingress
	services  []*corev1.Service
	stables   routing.Selection[*Ingress]
	// inventory has only the Ingresses that the call is about.
	inventory *inventory
	pairs     []pair
	// held are the owner's canaries, whether or not their stable Ingresses are named.
	held []*Ingress

	// identityErr says why the owner's canaries cannot be told from others for certain.
	identityErr error
	// canaryErr says why the Canary is invalid.
	canaryErr error
	// pairErr says which stable Ingresses have no pair.
	pairErr error

	// lowersTraffic is true for a retreat that is not just a pause at the present weight.
	lowersTraffic bool

	report   routing.Report
	outcomes []outcome
}

// An outcome is what a call does with one canary.
type outcome struct {
	// before is nil for a canary that is to be created.
	before *Ingress
	// after is the canary as nginx will see it. It is before itself if that
	// needs no write, and nil if the canary will be gone.
	after   *Ingress
	deleted bool
}

func (r Router) newCall(live []*Ingress, weight int32) *call {
	canary := r.Canary
	canary.Weight = weight
	c := &call{live: live, services: r.Services}
	c.template, c.canaryErr = newTemplate(canary)
	c.wanted = c.prefix.Policy(c.keys)

	namespaceErr := checkOneNamespace(live)
	if namespaceErr != nil {
		c.live = c.inOwnersNamespace(live)
	}
	c.identityErr = fault.Join(namespaceErr, canary.requireUID())
	for _, ing := range c.live {
		if ing != nil {
			c.namespace = ing.Namespace
			break
		}
	}
	c.findCanaries(r.Stables)
	return c
}

// canBuild is false if the call may only set the canary keys of the canaries that exist.
func (c *call) canBuild() bool { return c.identityErr == nil && c.canaryErr == nil }

// ownerObject names the owner, for a fault that is in its settings and not in an Ingress.
func (c *call) ownerObject() string { return fault.Object("Owner", c.namespace, c.Owner.Name) }

func (c *call) addErrors(code, object string, errs ...error) {
	c.report.Add(finding.FromErrors(code, object, errs...)...)
}

// failRaiseOrReport records a fault that stops a raise. A retreat sets the weight
// in spite of it, so there it is a finding with this code and not not-applied.
func (c *call) failRaiseOrReport(code, object string, err error) {
	if c.isRetreat() {
		c.addErrors(code, object, err)
	} else {
		c.report.Fail(object, err)
	}
}
