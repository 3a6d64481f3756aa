package draft

import (
	"slices"
	"strconv"
	"strings"

	"github.com/noclobber/noclobber/gatewayroute/internal/ledger"
	"github.com/noclobber/noclobber/gatewayroute/internal/match"
	"github.com/noclobber/noclobber/gatewayroute/internal/spec"
	"github.com/noclobber/noclobber/internal/fault"
)

// A stray is a header rule that the record does not list, because the record
// was lost or because Argo's Gateway API plugin wrote the rule. Both name a
// route's rules route, route-1, route-2 and so on.

// FindStrays marks the strays that have one of the editor's route names and send
// requests to one of targets.
func (d *Draft) FindStrays(targets ...spec.Backend) {
	if len(d.editor.RouteNames) == 0 {
		return
	}
	var candidates []*rule
	for _, r := range d.rules {
		if r.Name != "" && r.mayBeStray(targets) {
			candidates = append(candidates, r)
		}
	}
	for _, name := range d.editor.RouteNames {
		d.findStraysOf(name, candidates)
	}
}

// RecordedOthers returns the canaries and experiments of the editor's claims, but for stable.
func (d *Draft) RecordedOthers(stable spec.Backend) []spec.Backend {
	var others []spec.Backend
	for i := range d.ledger.Claims {
		claim := &d.ledger.Claims[i]
		for _, other := range claim.Others {
			if claim.Owner == d.editor.Owner && !other.Backend.SameObject(stable) {
				others = append(others, other.Backend)
			}
		}
	}
	return others
}

// LikelyTargets returns the backends to look for when a call names none: the
// editor's recorded canaries or, without a record, the backend of any rule that
// has one of the editor's route names.
func (d *Draft) LikelyTargets() []spec.Backend {
	targets := d.RecordedOthers(spec.Backend{})
	if len(targets) > 0 {
		return targets
	}
	for _, r := range d.rules {
		if len(r.Refs) == 1 && slices.Contains(d.editor.RouteNames, r.Name) {
			targets = append(targets, r.Refs[0].Backend)
		}
	}
	return targets
}

// mayBeStray reports whether the rule is unrecorded, always matches on a header,
// and has one of targets as its only backend.
func (r *rule) mayBeStray(targets []spec.Backend) bool {
	return r.isUsers() && len(r.claims) == 0 && slices.ContainsFunc(targets, r.sendsOnlyTo) && r.alwaysMatchesHeaders()
}

func (r *rule) alwaysMatchesHeaders() bool {
	return !slices.ContainsFunc(r.Matches, func(m match.Match) bool { return len(m.Headers) == 0 })
}

// findStraysOf marks the strays of one route. The route's own name is proof
// enough. A name such as preview-2 may be the user's, so a numbered rule must
// also look like the rest of the route.
func (d *Draft) findStraysOf(route string, candidates []*rule) {
	var first *rule
	numbers := map[int]bool{}
	for _, r := range d.rules {
		isStray := r.Name == route && slices.Contains(candidates, r)
		if isStray {
			r.strayOf = route
		}
		if first == nil && (isStray || r.copyOf == routeID{d.editor.Owner, route}) {
			first = r
			numbers[0] = true
		}
	}

	for _, r := range candidates {
		number, isNumbered := ruleNumber(r.Name, route)
		if !isNumbered || slices.Contains(d.editor.RouteNames, r.Name) {
			continue
		}
		isCopy := len(d.headersBeyondBase(r)) > 0
		switch {
		case first == nil && isCopy && number <= 1:
			first = r
		case first != nil && r.endsLike(first) && (isCopy || numbers[number-1]):
		default:
			continue
		}
		r.strayOf = route
		numbers[number] = true
	}
}

func ruleNumber(name, route string) (number int, isNumbered bool) {
	suffix, found := strings.CutPrefix(name, route+"-")
	number, err := strconv.Atoi(suffix)
	return number, found && err == nil && number >= 0
}

// endsLike reports whether the rule requires the last header of other. A route's headers come last.
func (r *rule) endsLike(other *rule) bool {
	headers := other.Matches[0].Headers
	return len(headers) > 0 && r.Matches[0].Requires(headers[len(headers)-1])
}

// headersBeyondBase returns the headers that the rule adds to an earlier rule
// with another backend, or nil if it is a copy of none.
func (d *Draft) headersBeyondBase(r *rule) []match.Condition {
	var fewest []match.Condition
	for _, base := range d.rules[:slices.Index(d.rules, r)] {
		if len(base.Refs) == 0 || base.sendsOnlyTo(r.Refs[0].Backend) || base.Lacks(&r.Rule) {
			continue
		}
		for i := range base.Matches {
			beyond := r.Matches[0].HeadersBeyond(&base.Matches[i])
			if len(beyond) > 0 && (fewest == nil || len(beyond) < len(fewest)) {
				fewest = beyond
			}
		}
	}
	return fewest
}

// A Scope says how far to look for header rules that have neither a name nor a record.
type Scope int

const (
	// LastRules stops at the first other rule from the end, since header rules are appended.
	LastRules Scope = iota
	// AllRules also finds those that a user has put a rule after, and more rules that are the user's.
	AllRules
)

// namelessStrays returns the rules that may be strays from an API server or a
// plugin that keeps no rule names. A user may have written the same, so nothing
// removes them unasked.
func (d *Draft) namelessStrays(targets []spec.Backend, scope Scope) []*rule {
	if len(d.editor.RouteNames) == 0 {
		return nil
	}
	var found []*rule
	for _, r := range slices.Backward(d.rules) {
		if !r.isUsers() {
			continue
		}
		looksLikeCopy := r.Name == "" && r.mayBeStray(targets) && len(d.headersBeyondBase(r)) > 0
		if looksLikeCopy {
			found = append(found, r)
		} else if scope == LastRules {
			break
		}
	}
	return found
}

// adoptNameless marks the nameless strays that add just the route's headers to their base.
func (d *Draft) adoptNameless(route *ledger.HeaderRoute) {
	for _, r := range d.namelessStrays([]spec.Backend{route.Target}, LastRules) {
		if slices.EqualFunc(d.headersBeyondBase(r), route.Headers, isSameHeader) {
			r.strayOf = route.Name
		}
	}
}

// isSameHeader also knows a prefix as Argo's plugin writes it, unescaped and unanchored.
func isSameHeader(written, wanted match.Condition) bool {
	prefix, isPrefix := strings.CutSuffix(written.Value, ".*")
	sameValue := written.Value == wanted.Value || (isPrefix && match.PrefixPattern(prefix) == wanted.Value)
	return strings.EqualFold(written.Name, wanted.Name) && written.Type == wanted.Type && sameValue
}

// RemoveStrays removes the rules that [Draft.FindStrays] marked. The errors name
// the rules that have a route's name and a target, but that a person has changed.
func (d *Draft) RemoveStrays(targets []spec.Backend) []error {
	d.removeRules(func(r *rule) bool { return r.strayOf != "" })
	var errs []error
	for _, r := range d.rules {
		hasWeight := func(target spec.Backend) bool { return r.WeightOf(anyPort(target)) > 0 }
		isEdited := r.isUsers() && len(r.Refs) > 1 && slices.Contains(d.editor.RouteNames, r.Name)
		if isEdited && slices.ContainsFunc(targets, hasWeight) {
			errs = append(errs, fault.Invalid(r.Path(),
				"the rule has the name of header route %q and a backend that someone added, so it stays; remove it", r.Name))
		}
	}
	return errs
}

// MayHaveHeaderRules reports whether any rule left has the form of a header rule.
func (d *Draft) MayHaveHeaderRules() bool {
	return slices.ContainsFunc(d.rules, func(r *rule) bool { return len(r.Refs) == 1 && r.alwaysMatchesHeaders() })
}

// Strays returns an error for each marked stray of the routes with these names, or of all routes.
func (d *Draft) Strays(names []string) []error {
	var errs []error
	for _, r := range d.rules {
		if r.strayOf != "" && (len(names) == 0 || slices.Contains(names, r.strayOf)) {
			errs = append(errs, fault.Invalid(r.Path(),
				"the rule belongs to header route %q, but no record lists it; an abort removes it, and setting the route adopts it", r.strayOf))
		}
	}
	return errs
}

// NamelessStrays returns an error for each rule without a name that looks like a header rule to one of targets.
func (d *Draft) NamelessStrays(targets []spec.Backend, scope Scope) []error {
	var errs []error
	for _, r := range d.namelessStrays(targets, scope) {
		errs = append(errs, fault.Invalid(r.Path(), "the rule looks like a header route to %s, but it has no name and no record, "+
			"so even an abort keeps it; remove it or, if it is yours, name it or put it first", r.Refs[0].Backend))
	}
	return errs
}
