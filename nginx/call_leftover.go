package nginx

import (
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/noclobber/noclobber/internal/fault"
)

// This file finds the traffic that stays on the canary Service after a retreat has set its keys.

// ignoresWeight reports whether ing is a canary that can take traffic whatever its keys say.
func (f forecast) ignoresWeight(ing *Ingress) bool {
	if !f.prefix.isCanary(ing) {
		return false
	}
	return f.prefix.otherController(ing) != "" || f.proxies[scopeOf(ing)].takesOver(ing)
}

// dropCanariesThatIgnoreWeight deletes such canaries, and does not create them,
// if the call wants no request at the canary. It reports whether the forecast is out of date.
func (c *call) dropCanariesThatIgnoreWeight(f forecast) (dropped bool) {
	if c.wanted.sendsRequests() {
		return false
	}
	for i := range c.outcomes {
		o := &c.outcomes[i]
		if o.after == nil || !c.mustBeAbsent(f, *o) {
			continue
		}
		o.deleted = o.before != nil
		if o.deleted && outlivesDeletion(o.before) {
			continue
		}
		c.report.Add(f.check(o.after)...) // The canary's findings say why it is dropped.
		o.after = nil
		dropped = true
	}
	return dropped
}

func (c *call) mustBeAbsent(f forecast, o outcome) bool {
	if o.before != nil {
		return c.owns(o.before) && f.ignoresWeight(o.after)
	}
	// A new canary is too young to take a path over. It would get no traffic
	// either, and a repeated call must not create what the first one deleted.
	return f.ignoresWeight(o.after) || f.proxies[scopeOf(o.after)].usesOrdinaryUpstream(o.after)
}

func (c *call) reportCanariesThatIgnoreWeight(f forecast) {
	for _, o := range c.outcomes {
		if o.after != nil && f.ignoresWeight(o.after) {
			c.report.NotApplied(objectName(o.after), fault.Invalid(field.NewPath("spec", "rules"),
				"this canary takes traffic at any weight for as long as it exists, as its other findings explain; delete it"))
		}
	}
}

// reportOtherCanaries finds the canaries of other owners that keep more traffic
// on the canary Service than a retreat asks for.
func (c *call) reportOtherCanaries(f forecast) {
	for _, ing := range f.others {
		if !routesTo(ing, c.CanaryService) || !c.prefix.usedBy(ing).isCanary(ing) {
			continue
		}
		present := c.presentPolicy(ing)
		hasUnwantedRule := present.sendsRequests() && !c.wanted.sendsRequests()
		if present.outweighs(c.wanted) || hasUnwantedRule || f.ignoresWeight(ing) {
			c.report.NotApplied(objectName(ing), fault.Invalid(field.NewPath("metadata", "ownerReferences"),
				"this canary still sends traffic to Service %q, and %q does not own it; delete it",
				c.CanaryService, c.Owner.Name))
		}
	}
}
