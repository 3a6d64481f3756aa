package draft

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/noclobber/noclobber/gatewayroute/internal/ledger"
	"github.com/noclobber/noclobber/gatewayroute/internal/spec"
	"github.com/noclobber/noclobber/internal/fault"
	"github.com/noclobber/noclobber/internal/routing"
)

// PutHeaderRoute records a header route of the editor's, in place of one of the
// same name, and adopts its unrecorded rules. [Draft.RebuildHeaderRules] writes it.
func (d *Draft) PutHeaderRoute(route ledger.HeaderRoute) error {
	route.Owner = d.editor.Owner
	d.FindStrays(route.Target)
	d.adoptNameless(&route)
	for _, r := range d.rules {
		if r.strayOf == route.Name {
			r.strayOf = ""
			r.copyOf = idOf(&route)
		}
	}

	bases := d.bases(&route)
	if d.releaseGoneRivals(bases) {
		bases = d.bases(&route)
	}
	var errs []error
	for _, base := range bases {
		errs = append(errs, d.checkRival(base))
	}

	isReplaced := func(old ledger.HeaderRoute) bool { return idOf(&old) == idOf(&route) }
	i := slices.IndexFunc(d.ledger.HeaderRoutes, isReplaced)
	if i < 0 {
		d.ledger.HeaderRoutes = append(d.ledger.HeaderRoutes, route)
	} else {
		d.ledger.HeaderRoutes[i] = route
	}
	return errors.Join(errs...)
}

// RemoveHeaderRoutes removes the editor's recorded routes of these names, or all
// of them. The errors name the rules that still do the work of such a route.
func (d *Draft) RemoveHeaderRoutes(names []string) []error {
	var errs []error
	for i := range d.ledger.HeaderRoutes {
		route := &d.ledger.HeaderRoutes[i]
		if idOf(route).isPicked(d.editor.Owner, names) {
			errs = append(errs, d.usersRulesLike(route)...)
		}
	}
	d.removeHeaderRoutes(d.editor.Owner, names)
	return errs
}

// usersRulesLike finds the rules of the user's that have the matches and the target
// of one of a route's rules, such as a header rule that a person has renamed.
func (d *Draft) usersRulesLike(route *ledger.HeaderRoute) []error {
	var errs []error
	for _, r := range d.rules {
		hasSameMatches := slices.ContainsFunc(route.Rules, func(written ledger.HeaderRule) bool { return written.Key == r.key })
		if r.isUsers() && hasSameMatches && r.sendsOnlyTo(route.Target) {
			errs = append(errs, fault.Invalid(r.Path(), "header route %q is removed, but this rule is a person's and also sends requests with %s to %s; "+
				"remove it unless that is meant", route.Name, route.Headers[0].Name, route.Target))
		}
	}
	return errs
}

func (d *Draft) removeHeaderRoutes(owner string, names []string) {
	d.removeRules(func(r *rule) bool { return r.isCopy() && r.copyOf.isPicked(owner, names) })
	d.ledger.HeaderRoutes = slices.DeleteFunc(d.ledger.HeaderRoutes, func(route ledger.HeaderRoute) bool { return idOf(&route).isPicked(owner, names) })
}

// headerRoute returns the editor's recorded route of a name, or nil.
func (d *Draft) headerRoute(name string) *ledger.HeaderRoute {
	for i := range d.ledger.HeaderRoutes {
		route := &d.ledger.HeaderRoutes[i]
		if idOf(route) == (routeID{d.editor.Owner, name}) {
			return route
		}
	}
	return nil
}

// bases returns the rules that a header route copies: those that the editor's
// weights apply to or, if it has set none on the base, those that they would.
func (d *Draft) bases(route *ledger.HeaderRoute) []choice {
	s := Split{Stable: route.Base}
	isRecorded := false
	for i := range d.ledger.Claims {
		claim := &d.ledger.Claims[i]
		if claim.Owner != d.editor.Owner || claim.Find(route.Base) == nil {
			continue
		}
		isRecorded = true
		s.RuleNames = claim.RuleNames
		for target := range claim.Targets {
			if !s.covers(target.Backend) {
				s.Others = append(s.Others, Other{Backend: target.Backend})
			}
		}
	}
	if !isRecorded {
		s.Others = []Other{{Backend: route.Target}}
	}
	// A rule that has neither the base nor a claim never sent a request to the base.
	return slices.DeleteFunc(d.choose(s, routing.Raise), func(c choice) bool {
		return !c.rule.Has(route.Base) && c.claim.Find(route.Base) == nil
	})
}

// Rebuilt is what went wrong in a rebuild of header rules.
type Rebuilt struct {
	// Refused says why the required route has no rules.
	Refused error
	// Suspended says why other routes have none.
	Suspended []error
	// OutOfOrder says where a route wins over one that should have precedence.
	OutOfOrder []error
}

// RebuildHeaderRules writes the rules of the editor's header routes afresh from
// their bases. A route that cannot be written keeps its record and loses its
// rules. required names the route that the call sets, or is empty. neighbors is
// called only if there is a route to write.
func (d *Draft) RebuildHeaderRules(required string, neighbors func() []Neighbor) Rebuilt {
	routes := d.sortHeaderRoutes()
	// A copy of a malformed rule could match more than the user meant.
	if len(routes) == 0 || len(d.Route.Faults) > 0 || !d.Route.HasMatches() {
		return Rebuilt{}
	}

	// The required route gets its room last, so that it pushes no other out.
	byRoom := slices.Clone(routes)
	i := slices.Index(routes, d.headerRoute(required))
	if i >= 0 {
		byRoom = append(slices.Delete(byRoom, i, i+1), routes[i])
	}

	var result Rebuilt
	b := d.newBuilder(neighbors())
	built := map[*ledger.HeaderRoute][]*rule{}
	for _, route := range byRoom {
		rules, err := b.build(route)
		built[route] = rules
		if route.Name == required {
			result.Refused = err
		} else if err != nil {
			result.Suspended = append(result.Suspended, suspension(route, err))
		}
	}

	var block []*rule
	for _, route := range routes {
		block = append(block, built[route]...)
	}
	d.placeHeaderRules(block)
	result.OutOfOrder = outOfOrder(routes)
	return result
}

func suspension(route *ledger.HeaderRoute, cause error) error {
	return fault.Invalid(spec.RulesPath(), "header route %q has no rules until this is mended: %s",
		route.Name, strings.ReplaceAll(cause.Error(), "\n", "; "))
}

// sortHeaderRoutes puts the ledger in order, and returns the editor's routes by precedence.
func (d *Draft) sortHeaderRoutes() []*ledger.HeaderRoute {
	rank := func(route *ledger.HeaderRoute) int {
		i := slices.Index(d.editor.RouteNames, route.Name)
		if i < 0 || route.Owner != d.editor.Owner {
			return len(d.editor.RouteNames)
		}
		return i
	}
	slices.SortStableFunc(d.ledger.HeaderRoutes, func(a, b ledger.HeaderRoute) int {
		return cmp.Or(strings.Compare(a.Owner, b.Owner), cmp.Compare(rank(&a), rank(&b)))
	})
	var routes []*ledger.HeaderRoute
	for i := range d.ledger.HeaderRoutes {
		if d.ledger.HeaderRoutes[i].Owner == d.editor.Owner {
			routes = append(routes, &d.ledger.HeaderRoutes[i])
		}
	}
	return routes
}

// placeHeaderRules replaces the editor's header rules. They go after all of the
// user's rules, which then win every tie. Among other owners' header rules they
// keep their place, so that two owners do not take turns moving to the end.
func (d *Draft) placeHeaderRules(block []*rule) {
	var rules []*rule
	place := -1
	afterUsers := 0
	for _, r := range d.rules {
		if d.isOwnCopy(r) {
			place = len(rules)
			continue
		}
		rules = append(rules, r)
		if r.isUsers() {
			afterUsers = len(rules)
		}
	}
	if place < 0 {
		place = len(rules)
	}
	rules = slices.Insert(rules, max(place, afterUsers), block...)
	d.rulesChanged = d.rulesChanged || !slices.Equal(rules, d.rules)
	d.rules = rules
}

func (d *Draft) isOwnCopy(r *rule) bool { return r.isCopy() && r.copyOf.owner == d.editor.Owner }
