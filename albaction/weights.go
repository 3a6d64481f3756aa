package albaction

import (
	"cmp"
	"slices"

	"github.com/noclobber/noclobber/albaction/internal/draft"
	"github.com/noclobber/noclobber/albaction/internal/forward"
	"github.com/noclobber/noclobber/albaction/internal/routes"
	"github.com/noclobber/noclobber/albaction/internal/rules"
	"github.com/noclobber/noclobber/albaction/internal/weights"
	"github.com/noclobber/noclobber/internal/fault"
)

const defaultTotal = 100

// Split is how an owner divides its traffic.
type Split struct {
	// Actions names the actions to edit. The default is Stable.Service, so set
	// it for a root Service or ping-pong. The Ingress must route to at least one,
	// and the rest are skipped. A [Router] releases the owner's other actions.
	// With [Owner.SetWeights] they stay until [Release].
	Actions []string
	// Stable gets Total minus the weights of Others. Its Weight is ignored.
	Stable Target
	// Others are the canary and any experiments.
	Others []Target
	// Remove takes groups out, even if the user wrote them.
	Remove []Target
	// Total is the owner's whole weight: 100 by default, and at most 999 so
	// that Stable can take it all. The user's own groups come on top.
	Total int32
	// Stickiness overrides the user's, which comes back once this is nil again.
	// If the user had none, it is then written as disabled.
	Stickiness *Stickiness
	// Overwrite replaces a value or a record that cannot be read or merged, but
	// never another owner's, and never a newer record. What it replaces is lost.
	Overwrite bool
}

// SetWeights writes s to the Ingress's actions, as [MergeForwardConfig] would,
// and refreshes the owner's header routes on them.
//
// The owner controls the weight of every target in its last Split. A target
// that it drops is removed if the owner added it, and set to 0 if the user wrote it.
// The weights are written as given, even where that changes the share of the
// user's own groups; [Release] gives that share back.
func (o Owner) SetWeights(ing *Ingress, s Split) (updated *Ingress, changed bool, err error) {
	return o.edit(ing, ingressEdit{
		argumentErrs: s.validate(),
		overwrite:    s.Overwrite,
		apply:        func(d *draft.Draft) error { return setWeights(d, &s) },
	})
}

func setWeights(d *draft.Draft, s *Split) error {
	ing := d.Ingress()
	names := s.actions()
	isRouted := func(name string) bool { return rules.RoutesTo(ing, name) }
	if !slices.ContainsFunc(names, isRouted) {
		return rules.NotRoutedError(ing, names...)
	}

	var errs []error
	internal := s.internal()
	for _, name := range names {
		key := d.Owner.Key(name)
		// An action of the owner that has lost its path must not come back at an old weight.
		isOwned := d.Ledger.OwnerOf(key) == d.Owner.Name && d.ActionText(key) != ""
		if isOwned || isRouted(name) {
			errs = append(errs, weights.Set(d, key, &internal, weights.Direct))
			routes.Refresh(d, key)
		}
	}

	// A broken record of argo-rollouts must not stop an abort. Check reports it.
	err := d.RecordForArgo()
	if s.othersWeight() > 0 {
		errs = append(errs, err)
	}
	return fault.Join(errs...)
}

func (s *Split) actions() []string {
	if len(s.Actions) == 0 {
		return []string{s.Stable.Service}
	}
	return s.Actions
}

func (s *Split) total() int32 { return cmp.Or(s.Total, defaultTotal) }

func (s *Split) othersWeight() int64 {
	var sum int64
	for _, other := range s.Others {
		sum += int64(other.Weight)
	}
	return sum
}

func (s *Split) internal() weights.Split {
	return weights.Split{
		Stable:     s.Stable.backend(),
		Others:     appendTargets(nil, s.Others),
		Remove:     backendsOf(s.Remove),
		Total:      s.total(),
		Stickiness: (*forward.Stickiness)(s.Stickiness),
		Overwrite:  s.Overwrite,
	}
}
