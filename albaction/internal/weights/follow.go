package weights

import (
	"slices"

	"github.com/noclobber/noclobber/albaction/internal/forward"
	"github.com/noclobber/noclobber/albaction/internal/ledger"
)

// followPorts returns a claim whose targets are on the ports that the user has
// moved them to, so that a Service that the owner drops loses its traffic on
// any port. A Service that the claim holds on two ports is not followed.
func followPorts(action *forward.Action, claim ledger.Claim, staysPut func(forward.Backend) bool) ledger.Claim {
	targets := claim.Targets()
	follow := func(held ledger.Held) ledger.Held {
		isOnAnotherPortToo := slices.ContainsFunc(targets, func(other ledger.Held) bool {
			return other.Backend != held.Backend && other.Backend.SameIgnoringPort(held.Backend)
		})
		if !isOnAnotherPortToo && !staysPut(held.Backend) {
			held.Backend = action.Follow(held.Backend)
		}
		return held
	}

	claim.Stable = follow(claim.Stable)
	claim.Others = slices.Clone(claim.Others)
	for i := range claim.Others {
		claim.Others[i] = follow(claim.Others[i])
	}
	return claim
}

// portHints tells the action editor which ports the owner used the last time.
func portHints(last *ledger.Claim, s *Split) forward.PortHints {
	targets := last.Targets()
	hints := forward.PortHints{Remove: s.Remove, Remembered: make([]forward.Backend, 0, len(targets))}
	for _, held := range targets {
		hints.Remembered = append(hints.Remembered, held.Backend)
		if held.Added {
			hints.Disposable = append(hints.Disposable, held.Backend)
		}
	}
	return hints
}
