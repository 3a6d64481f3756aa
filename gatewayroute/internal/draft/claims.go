package draft

import (
	"slices"
	"strings"

	"github.com/noclobber/noclobber/gatewayroute/internal/ledger"
	"github.com/noclobber/noclobber/gatewayroute/internal/match"
	"github.com/noclobber/noclobber/gatewayroute/internal/spec"
	"github.com/noclobber/noclobber/internal/owner"
)

// storedClaim returns an owner's claim on the rule as it was recorded, or nil.
func (r *rule) storedClaim(name string) *ledger.Claim {
	for _, claim := range r.claims {
		if claim.Owner == name {
			return claim
		}
	}
	return nil
}

// claim returns an owner's claim on the rule, or nil. It is corrected for what
// the user has done since: changed a port, or applied the manifest again.
func (r *rule) claim(name string) *ledger.Claim {
	stored := r.storedClaim(name)
	if stored == nil || r.agreesWith(stored) {
		return stored
	}
	claim := *stored
	claim.Others = slices.Clone(stored.Others)
	followed, _ := splitOf(stored).followPorts(r, true)
	follow(&claim.Stable, followed.Stable)
	for i := range claim.Others {
		follow(&claim.Others[i], followed.Others[i].Backend)
	}
	for target := range claim.Targets {
		// An added backend is listed only while it has weight. One without is the user's.
		target.Added = target.Added && r.WeightOf(target.Backend) > 0
	}
	claim.Moved = claim.Moved && r.isMoved(&claim)
	return &claim
}

// follow moves a target to another port. A target that was not listed cannot have moved.
func follow(target *ledger.Target, moved spec.Backend) {
	if !target.Absent {
		target.Backend = moved
	}
}

// agreesWith is true if the claim needs no correction.
func (r *rule) agreesWith(claim *ledger.Claim) bool {
	for target := range claim.Targets {
		isOnAnotherPort := !r.Has(target.Backend) && r.Has(onPossiblePorts(target))
		if isOnAnotherPort || (target.Added && r.WeightOf(target.Backend) == 0) {
			return false
		}
	}
	return !claim.Moved || r.isMoved(claim)
}

// isMoved reports whether the claim's traffic goes anywhere but to a stable backend of the user's.
func (r *rule) isMoved(claim *ledger.Claim) bool {
	return claim.Stable.Added || r.othersHaveWeight(claim)
}

func (r *rule) othersHaveWeight(claim *ledger.Claim) bool {
	return slices.ContainsFunc(claim.Others, func(other ledger.Target) bool { return r.WeightOf(other.Backend) > 0 })
}

// setClaim replaces an owner's claim on the rule, or removes it for nil.
func (r *rule) setClaim(name string, claim *ledger.Claim) {
	r.claims = slices.DeleteFunc(r.claims, func(old *ledger.Claim) bool { return old.Owner == name })
	if claim != nil {
		r.claims = append(r.claims, claim)
	}
}

// recordClaims rewrites an owner's claims in the ledger from those on the
// rules. Rules with the same terms share an entry.
func (d *Draft) recordClaims(name string) {
	if d.mayHideRules {
		// The claims wait for the user to repair the route.
		return
	}
	var claims []ledger.Claim
	for _, claim := range d.ledger.Claims {
		if claim.Owner != name {
			claims = append(claims, claim)
		}
	}
	for _, r := range d.rules {
		claim := r.storedClaim(name)
		if claim == nil {
			continue
		}
		i := entryFor(claims, claim, r.key)
		if i < 0 {
			i = len(claims)
			claims = append(claims, *claim)
			claims[i].Keys = make([]match.Key, 0, spec.MaxRules)
		}
		claims[i].Keys = append(claims[i].Keys, r.key)
	}
	slices.SortStableFunc(claims, func(a, b ledger.Claim) int { return strings.Compare(a.Owner, b.Owner) })
	d.ledger.Claims = claims
}

// entryFor returns the index of the entry that can take a rule's key, or -1.
// Rules with the same key are paired in order, so the key goes after its twins.
func entryFor(entries []ledger.Claim, claim *ledger.Claim, key match.Key) int {
	for i := range slices.Backward(entries) {
		if entries[i].SameTerms(claim) {
			return i
		}
		if entries[i].Owner == claim.Owner && slices.Contains(entries[i].Keys, key) {
			break
		}
	}
	return -1
}

// rival returns another owner that holds one of the split's backends in the rule, or "".
func (d *Draft) rival(r *rule, s Split) string {
	for _, claim := range r.claims {
		if claim.Owner == d.editor.Owner {
			continue
		}
		for target := range r.claim(claim.Owner).Targets {
			if s.covers(target.Backend) && r.Has(target.Backend) {
				return claim.Owner
			}
		}
	}
	// An owner that has set no weights yet holds the bases of its header routes.
	for i := range d.ledger.HeaderRoutes {
		route := &d.ledger.HeaderRoutes[i]
		if route.Owner == d.editor.Owner {
			continue
		}
		hasClaims := slices.ContainsFunc(d.ledger.Claims, func(claim ledger.Claim) bool { return claim.Owner == route.Owner })
		base := r.Find(route.Base)
		if !hasClaims && base != nil && s.covers(base.Backend) {
			return route.Owner
		}
	}
	return ""
}

// releaseGoneRivals reports whether it released an owner that stood in the way of the choices.
func (d *Draft) releaseGoneRivals(choices []choice) (released bool) {
	for _, c := range choices {
		name := d.rival(c.rule, c.split)
		if name != "" && d.editor.Gone(name) && d.release(name, c.split.Stable) == nil {
			released = true
		}
	}
	return released
}

// checkRival refuses a rule in which another owner holds one of the backends.
func (d *Draft) checkRival(c choice) error {
	name := d.rival(c.rule, c.split)
	if name == "" {
		return nil
	}
	return owner.NotOwned(name, c.rule.RefsPath(),
		"these backends belong to %q; release that owner, or give each owner rules of its own", name)
}
