package draft

import (
	"slices"

	"github.com/noclobber/noclobber/gatewayroute/internal/ledger"
	"github.com/noclobber/noclobber/gatewayroute/internal/match"
	"github.com/noclobber/noclobber/gatewayroute/internal/spec"
)

// pairHeaderRules marks the rules that the record's header routes wrote.
func (d *Draft) pairHeaderRules() {
	// Header rules follow the user's, in the record's order. So going backward
	// pairs equal rules rightly, even without their names.
	for i := range slices.Backward(d.stored.HeaderRoutes) {
		route := &d.stored.HeaderRoutes[i]
		unpaired := d.pairRulesOf(route, route.Rules, (*rule).isHeaderRule)
		// Applying a manifest removes all of a route's rules. While one is there,
		// the others are still the owner's, however a person has edited their matches.
		if len(unpaired) < len(route.Rules) {
			d.pairRulesOf(route, unpaired, (*rule).hasNameAndTarget)
		}
	}
}

// A headerRuleTest says whether a rule is the one that a header route has written.
type headerRuleTest func(r *rule, route *ledger.HeaderRoute, written ledger.HeaderRule) bool

// pairRulesOf marks a rule for each of written, and returns those for which none fits.
func (d *Draft) pairRulesOf(route *ledger.HeaderRoute, written []ledger.HeaderRule, fits headerRuleTest) []ledger.HeaderRule {
	var unpaired []ledger.HeaderRule
	for _, wanted := range slices.Backward(written) {
		var found *rule
		for _, r := range d.rules {
			if !r.isCopy() && fits(r, route, wanted) {
				found = r
			}
		}
		if found == nil {
			unpaired = append(unpaired, wanted)
		} else {
			found.copyOf = idOf(route)
		}
	}
	return unpaired
}

func (r *rule) hasNameAndTarget(route *ledger.HeaderRoute, written ledger.HeaderRule) bool {
	return r.Name == written.Name && r.sendsOnlyTo(route.Target)
}

// isHeaderRule is false once a user has renamed the rule or changed its backends.
func (r *rule) isHeaderRule(route *ledger.HeaderRoute, written ledger.HeaderRule) bool {
	switch {
	case r.Name == "":
		return r.key == written.Key && r.sendsOnlyTo(route.Target)
	case !r.hasNameAndTarget(route, written):
		return false
	case r.Name == route.Name:
		return r.alwaysMatchesHeaders()
	default:
		// A manifest may bring a rule of the user's under a name such as preview-2.
		return r.Matches[0].Requires(route.Headers[0])
	}
}

// sendsOnlyTo reports whether backend, on any port, is the rule's one backend.
func (r *rule) sendsOnlyTo(backend spec.Backend) bool {
	return len(r.Refs) == 1 && r.Refs[0].Backend.SameObject(backend)
}

// A pairing says whether a rule is the one that a claim once held.
type pairing struct {
	// needsKey is true if the rule must still have the recorded matches.
	needsKey bool
	fits     func(r *rule, claim *ledger.Claim) bool
}

// pairings go from the surest sign to the weakest. A user may reorder rules,
// and may edit the matches or the backends of any of them.
var pairings = []pairing{
	{needsKey: true, fits: (*rule).isAsRecorded},
	{needsKey: true, fits: func(r *rule, claim *ledger.Claim) bool {
		isListed := func(other ledger.Target) bool { return r.Has(other.Backend) }
		return r.Has(claim.Stable.Backend) && slices.ContainsFunc(claim.Others, isListed)
	}},
	{needsKey: true, fits: func(r *rule, claim *ledger.Claim) bool {
		return r.Has(claim.Stable.Backend)
	}},
	{needsKey: false, fits: func(r *rule, claim *ledger.Claim) bool {
		return claim.Moved && r.Has(onPossiblePorts(&claim.Stable)) && r.sendsToOthersOf(claim)
	}},
	{needsKey: true, fits: func(r *rule, claim *ledger.Claim) bool {
		return r.Has(onPossiblePorts(&claim.Stable)) || (claim.Moved && r.sendsToOthersOf(claim) && !r.isPointedAwayFrom(claim))
	}},
	{needsKey: false, fits: func(r *rule, claim *ledger.Claim) bool {
		return r.Has(claim.Stable.Backend)
	}},
}

// isAsRecorded reports whether the rule lists the claim's backends just as it
// did. That tells apart rules with the same matches, such as those of a TCPRoute.
func (r *rule) isAsRecorded(claim *ledger.Claim) bool {
	for target := range claim.Targets {
		listings := 0
		for i := range r.Refs {
			if r.Refs[i].Backend.SameObject(target.Backend) {
				listings++
			}
		}
		if listings > 1 || r.Has(target.Backend) == target.Absent {
			return false
		}
	}
	return inScope(claim.RuleNames, r) && claim.Moved == r.isMoved(claim)
}

// sendsToOthersOf reports whether one of the claim's Others, on any port, has weight.
func (r *rule) sendsToOthersOf(claim *ledger.Claim) bool {
	return slices.ContainsFunc(claim.Others, func(other ledger.Target) bool { return r.WeightOf(onPossiblePorts(&other)) > 0 })
}

// isPointedAwayFrom reports whether the user has written another backend in place
// of the stable one. What is left of a split would not have the default weight of 1.
func (r *rule) isPointedAwayFrom(claim *ledger.Claim) bool {
	return !claim.Stable.Added && len(r.Refs) == 1 && r.Refs[0].Weight == 1
}

// onPossiblePorts returns a target on any port that the user may have moved it to.
func onPossiblePorts(target *ledger.Target) spec.Backend {
	if target.Absent {
		return target.Backend
	}
	return anyPort(target.Backend)
}

func anyPort(backend spec.Backend) spec.Backend {
	backend.Port = 0
	return backend
}

// A claimedKey is one rule of a claim, as the record knows it.
type claimedKey struct {
	claim *ledger.Claim
	key   match.Key
}

// pairClaims gives each key of each claim to at most one rule.
func (d *Draft) pairClaims() {
	unpaired := make([]claimedKey, 0, spec.MaxRules)
	for i := range d.stored.Claims {
		claim := &d.stored.Claims[i]
		for _, key := range claim.Keys {
			unpaired = append(unpaired, claimedKey{claim, key})
		}
	}
	for _, how := range pairings {
		unpaired = slices.DeleteFunc(unpaired, func(claimed claimedKey) bool { return d.pair(claimed, how) })
	}
	d.mayHideRules = len(unpaired) > 0 && len(d.Route.Faults) > 0
}

func (d *Draft) pair(claimed claimedKey, how pairing) (found bool) {
	claim := claimed.claim
	for _, r := range d.rules {
		if r.isCopy() || (how.needsKey && r.key != claimed.key) || r.storedClaim(claim.Owner) != nil {
			continue
		}
		if !how.needsKey && (!inScope(claim.RuleNames, r) || r.isClaimedWith(claim.Stable.Backend)) {
			continue
		}
		if how.fits(r, claim) {
			r.claims = append(r.claims, claim)
			return true
		}
	}
	return false
}

func inScope(ruleNames []string, r *rule) bool {
	return len(ruleNames) == 0 || slices.Contains(ruleNames, r.Name)
}

func (r *rule) isClaimedWith(backend spec.Backend) bool {
	return slices.ContainsFunc(r.claims, func(claim *ledger.Claim) bool { return claim.Find(backend) != nil })
}
