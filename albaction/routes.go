package albaction

import (
	"github.com/noclobber/noclobber/albaction/internal/draft"
	"github.com/noclobber/noclobber/albaction/internal/forward"
	"github.com/noclobber/noclobber/albaction/internal/ledger"
	"github.com/noclobber/noclobber/albaction/internal/routes"
)

// HeaderRoute sends the requests of an action that carry some headers to one target.
type HeaderRoute struct {
	// Name becomes an action's name: a DNS label of at most 52 characters.
	Name string
	// Base is the action whose hosts, paths and conditions the route narrows.
	Base string
	// Headers must all match, each with any of its one to five values.
	// In a value, * and ? are wildcards.
	Headers map[string][]string
	// Target gets all matching requests; its Weight is ignored. A Port that is
	// left out is taken from Base, and follows it when the user changes it.
	Target     Target
	Stickiness *Stickiness
}

// SetHeaderRoute creates or updates a route. The route copies each path of Base,
// with its conditions and transforms, and goes ahead of it. order names the
// owner's routes by precedence; routes that it omits come last.
//
// It refuses a name that the user or another owner uses, a rule past AWS's
// limits, and a Base that has no path.
func (o Owner) SetHeaderRoute(ing *Ingress, r HeaderRoute, order []string) (updated *Ingress, changed bool, err error) {
	route := r.entry(o)
	return o.edit(ing, ingressEdit{
		argumentErrs: r.validate(route.Key),
		apply: func(d *draft.Draft) error {
			err := routes.Set(d, route, routes.Options{Order: order})
			if err != nil {
				return err
			}
			return d.RecordForArgo()
		},
	})
}

// RemoveHeaderRoutes removes the owner's routes of these names, or all of them
// if there are no names. Other names are ignored: a user's action is never deleted.
func (o Owner) RemoveHeaderRoutes(ing *Ingress, names ...string) (updated *Ingress, changed bool, err error) {
	return o.edit(ing, ingressEdit{apply: func(d *draft.Draft) error {
		err := d.CheckArgoForRemoval()
		if err != nil {
			return err
		}
		routes.Remove(d, routes.Named(names...))
		return nil
	}})
}

func (r *HeaderRoute) entry(o Owner) ledger.Route {
	return ledger.Route{
		Key:        draft.Owner(o).Key(r.Name),
		Owner:      o.Name,
		Base:       r.Base,
		Headers:    r.Headers,
		Target:     r.Target.backend(),
		Stickiness: (*forward.Stickiness)(r.Stickiness),
	}
}
