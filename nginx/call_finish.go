package nginx

import "slices"

// finish judges the namespace as it will be after the writes, and returns the writes and the findings.
func (c *call) finish() Changes {
	after := c.foresee()
	for c.isRetreat() && c.dropCanariesThatIgnoreWeight(after) {
		after = c.foresee()
	}
	for _, ing := range after.own {
		c.report.Add(after.check(ing)...)
	}
	if c.isRetreat() {
		c.reportCanariesThatIgnoreWeight(after)
		c.reportOtherCanaries(after)
	}
	return c.changes()
}

// A forecast is the namespace as it will be after a call's writes.
type forecast struct {
	*checker
	// own are the stable Ingresses and the owner's canaries.
	own []*Ingress
	// others is empty if the other Ingresses have nothing to do with own.
	others []*Ingress
}

func (c *call) foresee() forecast {
	own, isDecided := c.ownIngresses()
	var others []*Ingress
	if c.touchesOthers(own, isDecided) {
		others = slices.DeleteFunc(slices.Clone(c.live), func(ing *Ingress) bool { return ing == nil || isDecided[ing] })
	}
	checker := newChecker(c.prefix, slices.Concat(own, others), c.services)
	checker.isComplete[c.namespace] = true
	return forecast{checker: checker, own: own, others: others}
}

// ownIngresses returns the canaries after the writes, and then the stable Ingresses.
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
// with the traffic that the owner splits. Most do not, and then the rest of the
// namespace cannot change a finding. BenchmarkRouterInACrowd depends on this.
func (c *call) touchesOthers(own []*Ingress, isDecided map[*Ingress]bool) bool {
	isOurService := map[string]bool{c.StableService: true, c.CanaryService: true}
	isOurLocation := map[location]bool{}
	// The canaries come first in own, so the routes of the stable Ingresses are compared with all of theirs.
	for _, ing := range own {
		isCanary := c.prefix.isCanary(ing)
		for r := range routesOf(ing) {
			if isCanary || isOurService[r.upstream.Name] || isOurLocation[r.location] {
				isOurService[r.upstream.Name] = true
				isOurLocation[r.location] = true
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
