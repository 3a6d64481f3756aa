package draft

import (
	"errors"
	"slices"

	"github.com/noclobber/noclobber/gatewayroute/internal/ledger"
	"github.com/noclobber/noclobber/gatewayroute/internal/match"
	"github.com/noclobber/noclobber/gatewayroute/internal/spec"
	"github.com/noclobber/noclobber/internal/fault"
)

// Neighbor is another route that competes for the same requests.
type Neighbor struct {
	*Draft
	// IsEdited is true if the same call rebuilds the neighbor's header rules.
	IsEdited bool
}

// A contest is between a header rule and a rule of the user's that is not its base.
type contest struct {
	headers []match.Condition
	rival   *rule
	// rivalIsCopied is true if the header route has a copy of the rival too.
	rivalIsCopied bool
	// These say whether the rival wins where its match ranks the same as the other's.
	winsTieWithBase, winsTieWithCopy bool
}

// isStolen reports whether the match copied takes a request that the rival would have won from base.
func (c *contest) isStolen(base, copied *match.Match) bool {
	wins := func(a, b *match.Match, winsTie bool) bool {
		order := match.Compare(a, b)
		return order > 0 || (order == 0 && winsTie)
	}
	for i := range c.rival.Matches {
		rival := &c.rival.Matches[i]
		if !wins(rival, base, c.winsTieWithBase) || wins(rival, copied, c.winsTieWithCopy) || !match.Overlap(rival, copied) {
			continue
		}
		// Copies are in the order of their bases, so they break ties alike.
		rivalsCopy, outcome := rival.Narrow(c.headers)
		if !c.rivalIsCopied || outcome != match.Narrowed || !wins(&rivalsCopy, copied, c.winsTieWithBase) {
			return true
		}
	}
	return false
}

func (c *contest) isStolenBy(copied *spec.Copy) bool {
	for i := range copied.Matches {
		if c.isStolen(&copied.Base.Matches[copied.From[i]], &copied.Matches[i]) {
			return true
		}
	}
	return false
}

func isAmong(r *rule, choices []choice) bool {
	for i := range choices {
		if choices[i].rule == r {
			return true
		}
	}
	return false
}

// checkPrecedence refuses copies that would take requests from a rule that beats their base.
func (b *builder) checkPrecedence(route *ledger.HeaderRoute, bases []choice, copies []spec.Copy) error {
	var errs []error
	for _, rival := range b.rules {
		c := contest{headers: route.Headers, rival: rival, rivalIsCopied: isAmong(rival, bases), winsTieWithCopy: true}
		for i := range copies {
			base := copies[i].Base
			c.winsTieWithBase = rival.Index < base.Index
			if rival.isUsers() && rival.Index != base.Index && c.isStolenBy(&copies[i]) {
				errs = append(errs, stolen(route.Name, base, rival.Path().String()))
			}
		}
	}
	for _, neighbor := range b.neighbors {
		errs = append(errs, b.checkNeighbor(route, neighbor, copies)...)
	}
	return errors.Join(errs...)
}

func (b *builder) checkNeighbor(route *ledger.HeaderRoute, neighbor Neighbor, copies []spec.Copy) []error {
	var bases []choice
	if neighbor.IsEdited && neighbor.headerRoute(route.Name) != nil {
		bases = neighbor.bases(route)
	}
	winsTies := neighbor.Route.WinsTies(b.Route)
	var errs []error
	for _, rival := range neighbor.rules {
		c := contest{headers: route.Headers, rival: rival, rivalIsCopied: isAmong(rival, bases), winsTieWithBase: winsTies, winsTieWithCopy: winsTies}
		for i := range copies {
			if rival.isUsers() && c.isStolenBy(&copies[i]) {
				errs = append(errs, stolen(route.Name, copies[i].Base, rival.Path().String()+" of "+neighbor.Route.Label()))
			}
		}
	}
	return errs
}

func stolen(route string, base *spec.Rule, rival string) error {
	return fault.Invalid(base.Path(), "with the headers of route %q, a copy of this rule outranks %s and takes its requests; "+
		"give that rule a longer path or a method, or drop the header route", route, rival)
}

// outOfOrder finds routes that win over earlier ones, since the API ranks a
// match with more headers higher wherever it stands.
func outOfOrder(routes []*ledger.HeaderRoute) []error {
	routes = slices.DeleteFunc(slices.Clone(routes), func(route *ledger.HeaderRoute) bool { return len(route.Rules) == 0 })
	var errs []error
	for i, later := range routes {
		for _, earlier := range routes[:i] {
			if later.Base != earlier.Base || later.Target == earlier.Target || len(later.Headers) <= len(earlier.Headers) {
				continue
			}
			if match.Overlap(&match.Match{Headers: later.Headers}, &match.Match{Headers: earlier.Headers}) {
				errs = append(errs, fault.Invalid(spec.RulesPath(),
					"header route %q has more headers than %q, so it gets the requests that match both; list it first", later.Name, earlier.Name))
			}
		}
	}
	return errs
}

// Misplaced is what is wrong with the recorded header rules as they stand.
type Misplaced struct {
	// Outranking says where a header rule takes requests from a rule of the user's.
	Outranking []error
	// Orphaned says where a header rule is no copy of any rule.
	Orphaned []error
}

// CheckHeaderRules looks at the header rules of every owner but the editor.
func (d *Draft) CheckHeaderRules() Misplaced {
	var found Misplaced
	for i := range d.ledger.HeaderRoutes {
		route := &d.ledger.HeaderRoutes[i]
		for _, r := range d.rules {
			if r.copyOf == idOf(route) && route.Owner != d.editor.Owner {
				d.checkHeaderRule(route, r, &found)
			}
		}
	}
	return found
}

func (d *Draft) checkHeaderRule(route *ledger.HeaderRoute, copied *rule, found *Misplaced) {
	for i := range copied.Matches {
		base, baseMatch := d.baseOf(route, &copied.Matches[i])
		if base == nil {
			found.Orphaned = append(found.Orphaned, fault.Invalid(copied.Path(),
				"this rule of header route %q copies a rule of %s that has changed or is gone; let the rollout sync, or remove it", route.Name, route.Base))
			continue
		}
		for _, rival := range d.rules {
			if !rival.isUsers() || rival == base {
				continue
			}
			c := contest{headers: route.Headers, rival: rival, rivalIsCopied: d.isCopied(route, rival)}
			c.winsTieWithBase = rival.Index < base.Index
			c.winsTieWithCopy = rival.Index < copied.Index
			if c.isStolen(baseMatch, &copied.Matches[i]) {
				found.Outranking = append(found.Outranking, stolen(route.Name, &base.Rule, rival.Path().String()))
			}
		}
	}
}

// baseOf returns the rule and the match that copied was made from, or nil.
func (d *Draft) baseOf(route *ledger.HeaderRoute, copied *match.Match) (*rule, *match.Match) {
	for _, r := range d.rules {
		if r.isUsers() && (r.Has(route.Base) || r.storedClaim(route.Owner) != nil) {
			base := r.originOf(copied, route.Headers)
			if base != nil {
				return r, base
			}
		}
	}
	return nil, nil
}

func (d *Draft) isCopied(route *ledger.HeaderRoute, base *rule) bool {
	return slices.ContainsFunc(d.rules, func(r *rule) bool {
		return r.copyOf == idOf(route) && base.originOf(&r.Matches[0], route.Headers) != nil
	})
}

// originOf returns the rule's match that headers narrow to copied, or nil.
func (r *rule) originOf(copied *match.Match, headers []match.Condition) *match.Match {
	for i := range r.Matches {
		narrowed, outcome := r.Matches[i].Narrow(headers)
		if outcome == match.Narrowed && narrowed.Equal(copied) {
			return &r.Matches[i]
		}
	}
	return nil
}
