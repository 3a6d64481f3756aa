package split

// Heir returns the group that gets the owner's traffic when the claim ends: the
// placeholder if it still waits in the list, and otherwise Stable.
func (c *Claim[B]) Heir(present []Group[B]) Held[B] {
	if c.placeholderWaits(present) {
		return *c.Placeholder
	}
	return c.Stable
}

// HandBack returns the edit that ends a claim. The [Claim.Heir] gets the owner's
// weight, and the other held groups are removed or set to 0, as in [Plan]. The
// user's own groups get the share that the user last gave them.
func HandBack[B comparable](present []Group[B], claim Claim[B], limits Limits) Edit[B] {
	heir := claim.Heir(present)
	shares := sumShares(present, func(backend B) bool {
		_, isHeld := claim.Find(backend)
		return isHeld
	})
	weight := min(claim.Total, limits.Weight)
	if shares.User > 0 {
		weight = limits.clamp(asUserWrote(shares, &claim).Owner)
	}

	var edit Edit[B]
	if weight > 0 {
		edit.Set = append(edit.Set, Weighted[B]{Backend: heir.Backend, Weight: weight})
	} else if isListed(present, heir.Backend) {
		edit.drop(heir)
	}
	for _, held := range claim.Targets() {
		if held.Backend != heir.Backend && isListed(present, held.Backend) {
			edit.drop(held)
		}
	}
	return edit
}
