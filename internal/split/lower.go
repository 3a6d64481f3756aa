package split

import "slices"

// Lower returns an edit that only moves weight from others to stable. It is the
// retreat for a list where [Plan] cannot be used, and it needs no claim.
//
// Each of others keeps at most its Weight out of total. The edit is empty if
// none has more. Stable comes last in the edit, and may be absent from the list.
// A backend that is listed twice counts with the sum of its weights.
func Lower[B comparable](present []Group[B], stable B, others []Weighted[B], total int32, limits Limits) Edit[B] {
	weightOf := func(wanted B) int64 {
		return sumShares(present, func(backend B) bool { return backend == wanted }).Owner
	}
	shares := sumShares(present, func(backend B) bool {
		return backend == stable || hasBackend(others, backend)
	})

	var edit Edit[B]
	var freed int64
	for i, other := range others {
		if other.Backend == stable || hasBackend(others[:i], other.Backend) {
			continue
		}
		weight := weightOf(other.Backend)
		ceiling := scale(other.Weight, total, shares.Owner)
		if weight > ceiling {
			freed += weight - ceiling
			edit.Set = append(edit.Set, Weighted[B]{Backend: other.Backend, Weight: limits.clamp(ceiling)})
		}
	}
	if freed > 0 {
		edit.Set = append(edit.Set, Weighted[B]{Backend: stable, Weight: limits.clamp(weightOf(stable) + freed)})
	}
	return edit
}

func hasBackend[B comparable](list []Weighted[B], backend B) bool {
	return slices.ContainsFunc(list, func(w Weighted[B]) bool { return w.Backend == backend })
}
