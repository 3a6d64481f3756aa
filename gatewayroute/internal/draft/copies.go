package draft

import (
	"errors"
	"slices"
	"strconv"

	"github.com/noclobber/noclobber/gatewayroute/internal/ledger"
	"github.com/noclobber/noclobber/gatewayroute/internal/match"
	"github.com/noclobber/noclobber/gatewayroute/internal/spec"
	"github.com/noclobber/noclobber/internal/fault"
)

// A builder makes the editor's header rules, and counts them against the API's limits.
type builder struct {
	*Draft
	neighbors []Neighbor
	// unused are the editor's present header rules that no route has kept yet.
	unused     []*rule
	ruleCount  int
	matchCount int
}

func (d *Draft) newBuilder(neighbors []Neighbor) *builder {
	b := &builder{Draft: d, neighbors: neighbors}
	for _, r := range d.rules {
		if d.isOwnCopy(r) {
			b.unused = append(b.unused, r)
			continue
		}
		b.ruleCount++
		b.matchCount += len(r.Matches)
	}
	return b
}

// build returns the rules of one header route, and notes them in its record.
func (b *builder) build(route *ledger.HeaderRoute) ([]*rule, error) {
	route.Rules = nil
	bases := b.bases(route)
	copies, err := copiesOf(route, bases)
	if err != nil {
		return nil, err
	}

	ruleCount := b.ruleCount + len(copies)
	matchCount := b.matchCount
	for i := range copies {
		matchCount += len(copies[i].Matches)
	}
	err = errors.Join(b.Route.CheckCounts(ruleCount, matchCount)...)
	if err != nil {
		return nil, err
	}
	err = b.checkPrecedence(route, bases, copies)
	if err != nil {
		return nil, err
	}

	rules := make([]*rule, len(copies))
	var errs []error
	for i, name := range b.freeNames(route.Name, len(copies)) {
		copies[i].Name = name
		rules[i] = b.keepOrBuild(route, &copies[i])
		errs = append(errs, rules[i].CheckLimits()...)
	}
	if len(errs) > 0 {
		return nil, errors.Join(errs...)
	}
	route.Rules = make([]ledger.HeaderRule, len(rules))
	for i, r := range rules {
		route.Rules[i] = ledger.HeaderRule{Key: r.key, Name: copies[i].Name}
	}
	b.ruleCount = ruleCount
	b.matchCount = matchCount
	return rules, nil
}

// copiesOf returns a copy of each base that can get a request with the route's headers.
func copiesOf(route *ledger.HeaderRoute, bases []choice) ([]spec.Copy, error) {
	if len(bases) == 0 {
		return nil, noRule(route.Base, nil)
	}
	copies := make([]spec.Copy, 0, len(bases))
	var errs []error
	for _, base := range bases {
		c, err := copyOf(route, base)
		if err != nil {
			errs = append(errs, err)
		} else if len(c.Matches) > 0 {
			copies = append(copies, c)
		}
	}
	if len(errs) == 0 && len(copies) == 0 {
		errs = append(errs, fault.Invalid(bases[0].rule.Path().Child("matches"),
			"the rule already matches another value of a header of route %q, so no request would take the route; use another header", route.Name))
	}
	return copies, errors.Join(errs...)
}

func copyOf(route *ledger.HeaderRoute, base choice) (spec.Copy, error) {
	r := base.rule
	c := spec.Copy{Base: &r.Rule}
	for i := range r.Matches {
		narrowed, outcome := r.Matches[i].Narrow(route.Headers)
		switch outcome {
		case match.Narrowed:
			c.Matches = append(c.Matches, narrowed)
			c.From = append(c.From, i)
		case match.Conflict:
			return c, fault.Invalid(r.Path().Child("matches").Index(i),
				"the rule already matches a header of route %q, so a copy cannot be narrower; use another header", route.Name)
		case match.Disjoint:
		}
	}
	if len(c.Matches) == 0 {
		return c, nil
	}
	if r.Name != "" && !route.CopyNamedRules {
		return c, fault.Invalid(r.Path().Child("name"),
			"header route %q would copy the rule %q, and the copy escapes any policy attached to that name, such as a login; "+
				"allow copies of named rules (copyNamedRules) if there is none", route.Name, r.Name)
	}

	target, err := base.targetOf(route)
	c.Target = target
	c.Filters = base.filtersToCopy()
	listed := r.Find(target)
	if listed != nil {
		c.Filters = listed.Filters
	}
	return c, err
}

// targetOf returns the route's target with a port: its own in the base rule, or
// else that of the first backend of the split that the rule has.
func (c choice) targetOf(route *ledger.HeaderRoute) (spec.Backend, error) {
	target := route.Target
	if target.Port != 0 {
		return target, nil
	}
	alone := Split{Stable: target}
	ref, err := alone.onlyRef(c.rule, target)
	for backend := range c.split.backends {
		if ref == nil {
			ref = c.rule.Find(*backend)
		}
	}
	if ref != nil {
		target.Port = ref.Backend.Port
	}
	return target, err
}

// freeNames returns the first unused names of route, route-1, route-2 and so on.
func (b *builder) freeNames(route string, count int) []string {
	names := make([]string, 0, count)
	for n := 0; len(names) < count; n++ {
		name := route
		if n > 0 {
			name += "-" + strconv.Itoa(n)
		}
		isAnotherRoutes := n > 0 && (slices.Contains(b.editor.RouteNames, name) || b.headerRoute(name) != nil)
		isTaken := slices.ContainsFunc(b.rules, func(r *rule) bool { return r.Name == name && !b.isOwnCopy(r) })
		if !isAnotherRoutes && !isTaken {
			names = append(names, name)
		}
	}
	return names
}

// keepOrBuild returns the present header rule if it is up to date.
func (b *builder) keepOrBuild(route *ledger.HeaderRoute, c *spec.Copy) *rule {
	for i, r := range b.unused {
		if r.copyOf == idOf(route) && c.IsBuilt(&r.Rule) {
			b.unused = slices.Delete(b.unused, i, i+1)
			return r
		}
	}
	return &rule{Rule: c.Build(), key: match.KeyOf(c.Matches), copyOf: idOf(route)}
}
