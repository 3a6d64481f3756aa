package nginx

import (
	"slices"

	"github.com/noclobber/noclobber/nginx/internal/proxy"
)

// A forecast is the namespace as it will be after a call's writes.
type forecast struct {
	*checker
	// own are the stable Ingresses and the owner's canaries.
	own []*Ingress
	// foreignCanaries route to the canary Service, and are not the owner's.
	foreignCanaries []*Ingress
}

func (c *call) forecast() forecast {
	own, others := c.ingressesAfterWrites()
	f := forecast{own: own}
	for _, ing := range others {
		if proxy.RoutesTo(ing, c.CanaryService) && c.prefix.OrWeighted(ing).IsCanary(ing) {
			f.foreignCanaries = append(f.foreignCanaries, ing)
		}
	}

	f.checker = &checker{
		prefix: c.prefix,
		models: map[proxy.Scope]*proxy.Model{},
		// A Router is given its whole namespace, and its stable Ingresses are there.
		mayHaveStableElsewhere: func(proxy.Route) bool { return false },
	}
	subjects := f.canariesAmong(slices.Concat(own, f.foreignCanaries))
	f.services = indexServices(c.services, subjects)
	for scope, canaries := range proxy.ByScope(subjects) {
		inScope := slices.DeleteFunc(slices.Concat(own, others), func(ing *Ingress) bool {
			return proxy.ScopeOf(ing) != scope
		})
		f.models[scope] = proxy.New(c.prefix, canaries, inScope)
	}
	return f
}

// ingressesAfterWrites divides the namespace into the Ingresses that the call
// is about, as they will be, and the others.
func (c *call) ingressesAfterWrites() (own, others []*Ingress) {
	isOwn := map[*Ingress]bool{}
	for _, o := range c.outcomes {
		isOwn[o.before] = true
		if o.after != nil {
			own = append(own, o.after)
		}
	}
	for _, stable := range c.stables.Named {
		if markSeen(isOwn, stable) {
			own = append(own, stable)
		}
	}
	others = slices.DeleteFunc(slices.Clone(c.live), func(ing *Ingress) bool { return ing == nil || isOwn[ing] })
	return own, others
}

func (f forecast) modelOf(canary *Ingress) *proxy.Model { return f.models[proxy.ScopeOf(canary)] }

// ignoresWeight reports whether ing is a canary that can take traffic whatever its keys say.
func (f forecast) ignoresWeight(ing *Ingress) bool {
	if !f.prefix.IsCanary(ing) {
		return false
	}
	return guessOtherController(f.prefix, ing) != "" || f.modelOf(ing).TakesOver(ing)
}
