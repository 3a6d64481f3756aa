package nginx

import "slices"

// A proxy is what one nginx makes of the Ingresses of one class and one namespace.
type proxy struct {
	// ordinaryAt has the routes of ordinary Ingresses. They disagree if their upstreams differ.
	ordinaryAt contests[location, upstream]
	// ordinaryUse has the oldest ordinary route to each upstream.
	ordinaryUse map[upstream]route
	// unmirrored has the ordinary routes that serve a location which no canary has.
	unmirrored map[upstream][]route

	// policies has the canaries' routes by their upstream. They disagree if their canary keys differ.
	policies contests[upstream, effect]
	// stableServices has the ordinary routes that each canary upstream splits.
	// They disagree if their Services differ.
	stableServices contests[upstream, string]
	// splitters has the canaries' routes by the ordinary upstream that they
	// split. They disagree if their own upstreams differ.
	splitters contests[upstream, upstream]
}

func newProxy(prefix keyPrefix, ingresses []*Ingress) *proxy {
	p := &proxy{
		ordinaryAt:     contests[location, upstream]{},
		ordinaryUse:    map[upstream]route{},
		unmirrored:     map[upstream][]route{},
		policies:       contests[upstream, effect]{},
		stableServices: contests[upstream, string]{},
		splitters:      contests[upstream, upstream]{},
	}
	var ordinary, canaries []*Ingress
	for _, ing := range slices.SortedStableFunc(slices.Values(ingresses), compareAge) {
		if prefix.isCanary(ing) {
			canaries = append(canaries, ing)
		} else {
			ordinary = append(ordinary, ing)
		}
	}

	isMirrored := map[location]bool{}
	for _, canary := range canaries {
		for r := range routesOf(canary) {
			isMirrored[r.location] = true
		}
	}
	for _, ing := range ordinary {
		p.addOrdinary(ing, isMirrored)
	}
	for _, canary := range canaries {
		p.addCanary(canary, prefix.policyOf(canary).effect())
	}
	return p
}

func (p *proxy) addOrdinary(ing *Ingress, isMirrored map[location]bool) {
	for r := range routesOf(ing) {
		_, isUsed := p.ordinaryUse[r.upstream]
		if !isUsed {
			p.ordinaryUse[r.upstream] = r
		}
		// Each default backend serves the hosts of its own Ingress, so an older one does not hide it.
		isServed := p.ordinaryAt[r.location] == nil || r.location.isDefaultBackend
		if isServed && !isMirrored[r.location] {
			p.unmirrored[r.upstream] = append(p.unmirrored[r.upstream], r)
		}
		p.ordinaryAt.enter(r.location, r, r.upstream)
	}
}

func (p *proxy) addCanary(canary *Ingress, effect effect) {
	for r := range routesOf(canary) {
		p.policies.enter(r.upstream, r, effect)
		stable, isSplit := p.splitBy(r)
		if isSplit {
			p.stableServices.enter(r.upstream, stable, stable.upstream.Name)
			p.splitters.enter(stable.upstream, r, r.upstream)
		}
	}
}

// splitBy returns the ordinary route whose upstream a canary's route splits.
func (p *proxy) splitBy(canary route) (stable route, isSplit bool) {
	ordinary := p.ordinaryAt[canary.location]
	if ordinary == nil || ordinary.oldest.upstream == canary.upstream {
		return route{}, false
	}
	return ordinary.oldest, true
}

// usesOrdinaryUpstream reports whether an ordinary Ingress also routes to an upstream of the canary.
func (p *proxy) usesOrdinaryUpstream(canary *Ingress) bool {
	for r := range routesOf(canary) {
		_, isUsed := p.ordinaryUse[r.upstream]
		if isUsed {
			return true
		}
	}
	return false
}

// takesOver reports whether nginx sends all requests for some path to the
// canary, whatever its weight. If the oldest Ingress that has an upstream is an
// ordinary one, nginx reads a canary's path to it as an ordinary path too. That
// path is then served, unless an older Ingress has it.
func (p *proxy) takesOver(canary *Ingress) bool {
	for r := range routesOf(canary) {
		use, isUsed := p.ordinaryUse[r.upstream]
		canaries := p.policies[r.upstream]
		if !isUsed || canaries == nil || isOlder(canaries.oldest.ing, use.ing) {
			continue
		}
		ordinary := p.ordinaryAt[r.location]
		if ordinary == nil {
			return true
		}
		if ordinary.oldest.upstream != r.upstream && isOlder(canary, ordinary.oldest.ing) {
			return true
		}
	}
	return false
}
