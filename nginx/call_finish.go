package nginx

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/noclobber/noclobber/internal/fault"
)

// finish judges the namespace as it will be after the writes, and returns the writes and the findings.
func (c *call) finish() Changes {
	own, isDecided := c.ownIngresses()
	var others []*Ingress
	if c.touchesOthers(own, isDecided) {
		others = slices.DeleteFunc(slices.Clone(c.live), func(ing *Ingress) bool { return ing == nil || isDecided[ing] })
	}

	checker := newChecker(c.prefix, slices.Concat(own, others), c.services)
	checker.isComplete[c.namespace] = true
	for _, ing := range own {
		c.report.Add(checker.check(ing)...)
	}
	if c.isRetreat() {
		for i := range c.outcomes {
			c.stopIfWeightIsIgnored(checker, &c.outcomes[i])
		}
		c.reportOtherCanaries(others)
	}
	return c.changes()
}

// ownIngresses returns the stable Ingresses and the canaries after the writes.
// isDecided has the live Ingresses that they replace, and those that will be gone.
func (c *call) ownIngresses() (own []*Ingress, isDecided map[*Ingress]bool) {
	isDecided = map[*Ingress]bool{}
	for _, o := range c.outcomes {
		isDecided[o.before] = true
		if o.after != nil {
			own = append(own, o.after)
		}
	}
	for _, stable := range c.stables.Named {
		if isFirst(isDecided, stable) {
			own = append(own, stable)
		}
	}
	return own, isDecided
}

// touchesOthers reports whether another Ingress shares a location or a Service
// with the owner's canaries. Most do not, and then the rest of the namespace
// cannot change a finding. BenchmarkRouterInACrowd shows what this saves.
func (c *call) touchesOthers(own []*Ingress, isDecided map[*Ingress]bool) bool {
	isOurService := map[string]bool{c.CanaryService: true}
	isOurLocation := map[location]bool{}
	for _, ing := range own {
		if !c.prefix.isCanary(ing) {
			continue
		}
		for r := range routesOf(ing) {
			isOurLocation[r.location] = true
			isOurService[r.upstream.Name] = true
		}
	}
	for _, ing := range own {
		for r := range routesOf(ing) {
			if isOurLocation[r.location] {
				isOurService[r.upstream.Name] = true
			}
		}
	}

	for _, ing := range c.live {
		if ing == nil {
			continue
		}
		for r := range routesOf(ing) {
			isShared := isOurService[r.upstream.Name] || isOurLocation[r.location]
			if isShared && !isDecided[ing] {
				return true
			}
		}
	}
	return false
}

// stopIfWeightIsIgnored deals with a canary that can take traffic whatever its
// keys say. Only its absence stops that, so a call that wants no request at the
// canary deletes it, or does not create it.
func (c *call) stopIfWeightIsIgnored(checker *checker, o *outcome) {
	if o.after == nil || !c.prefix.isCanary(o.after) {
		return
	}
	proxy := checker.proxies[scopeOf(o.after)]
	ignoresWeight := c.prefix.otherController(o.after) != "" || proxy.takesOver(o.after)
	wantsNoRequest := !c.wanted.sendsRequests()

	if o.before == nil {
		// The second condition keeps a repeated call from creating the canary that the first one deleted.
		if wantsNoRequest && (ignoresWeight || proxy.usesOrdinaryUpstream(o.after)) {
			o.after = nil
		}
		return
	}
	if !ignoresWeight {
		return
	}
	if wantsNoRequest && c.owns(o.before) {
		o.deleted = true
		if !outlivesDeletion(o.before) {
			o.after = nil
			return
		}
	}
	c.report.NotApplied(objectName(o.after), fault.Invalid(field.NewPath("spec", "rules"),
		"this canary takes traffic at any weight for as long as it exists, as its other findings explain; delete it"))
}

// reportOtherCanaries finds the canaries of other owners that keep more traffic
// on the canary Service than a retreat asks for.
func (c *call) reportOtherCanaries(others []*Ingress) {
	for _, ing := range others {
		if !routesTo(ing, c.CanaryService) || !c.prefix.usedBy(ing).isCanary(ing) {
			continue
		}
		present := c.presentPolicy(ing)
		if present.outweighs(c.wanted) || (present.sendsRequests() && !c.wanted.sendsRequests()) {
			c.report.NotApplied(objectName(ing), fault.Invalid(field.NewPath("metadata", "ownerReferences"),
				"this canary still sends traffic to Service %q, and %q does not own it; delete it",
				c.CanaryService, c.Owner.Name))
		}
	}
}

func (c *call) changes() Changes {
	changes := Changes{Findings: c.report.Findings()}
	for _, o := range c.outcomes {
		if o.deleted && o.before.DeletionTimestamp == nil {
			changes.Delete = append(changes.Delete, o.before.DeepCopy())
		}
		if o.after == nil || o.after == o.before {
			continue
		}
		if o.before == nil {
			changes.Create = append(changes.Create, o.after)
		} else {
			changes.Update = append(changes.Update, o.after)
		}
	}
	sortByName(changes.Delete)
	return changes
}
