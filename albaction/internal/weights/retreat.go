package weights

import (
	"cmp"
	"slices"

	"github.com/noclobber/noclobber/albaction/internal/draft"
	"github.com/noclobber/noclobber/albaction/internal/forward"
	"github.com/noclobber/noclobber/albaction/internal/ledger"
	"github.com/noclobber/noclobber/albaction/internal/rules"
	"github.com/noclobber/noclobber/internal/fault"
	"github.com/noclobber/noclobber/internal/split"
)

// The functions in this file serve a Router's retreat. They find a split's
// targets on any port, since the user may have changed one.

// weightFor returns the weight that the split gives to a group, if that is one of Others.
func (s *Split) weightFor(backend forward.Backend) (weight int32, isOther bool) {
	index := slices.IndexFunc(s.Others, func(other forward.Target) bool { return other.Backend == backend })
	if index < 0 && !s.Stable.SameIgnoringPort(backend) {
		index = slices.IndexFunc(s.Others, func(other forward.Target) bool { return other.SameIgnoringPort(backend) })
	}
	if index < 0 {
		return 0, false
	}
	return s.Others[index].Weight, true
}

func (s *Split) isStable(backend forward.Backend) bool {
	_, isOther := s.weightFor(backend)
	return !isOther && s.Stable.SameIgnoringPort(backend)
}

// EntriesFor is [EntriesOf] for a caller that has a split, which may know better
// which target is stable. Ping-pong swaps the two roles after the entry is written,
// and an entry that is adopted from argo-rollouts only guesses them.
func EntriesFor(d *draft.Draft, s *Split) []ledger.Action {
	entries := EntriesOf(d)
	for i := range entries {
		entry := &entries[i]
		isGuessed := d.Ledger.Action(entry.Key) == nil
		_, demotesStable := s.weightFor(entry.Stable.Backend)
		if s.promotesACanaryOf(entry) && (isGuessed || demotesStable) {
			index := slices.IndexFunc(entry.Others, func(held ledger.Held) bool { return s.isStable(held.Backend) })
			entry.Others = slices.Clone(entry.Others)
			entry.Stable, entry.Others[index] = entry.Others[index], entry.Stable
		}
	}
	return entries
}

// EntryFor returns the one of [EntriesFor] that has the key, or nil.
func EntryFor(d *draft.Draft, key rules.ActionKey, s *Split) *ledger.Action {
	for _, entry := range EntriesFor(d, s) {
		if entry.Key == key {
			return &entry
		}
	}
	return nil
}

// ByRecord returns the split that takes traffic back on a recorded action: the
// entry's stable target, and its other targets with the weights that s gives them, or 0.
func ByRecord(entry *ledger.Action, s *Split) *Split {
	recorded := &Split{Stable: entry.Stable.Backend, Total: s.Total}
	for _, held := range entry.Others {
		weight, _ := s.weightFor(held.Backend)
		recorded.Others = append(recorded.Others, forward.Target{Backend: held.Backend, Weight: weight})
	}
	// A Service that the split calls a canary is one, even if the entry is older than that.
	for _, other := range s.Others {
		if !recorded.namesOnAnyPort(other.Backend) {
			recorded.Others = append(recorded.Others, other)
		}
	}
	return recorded
}

// WithDropped returns the split with the entry's other targets added at weight 0. entry may be nil.
func (s *Split) WithDropped(entry *ledger.Action) *Split {
	if entry == nil {
		return s
	}
	longer := *s
	for _, held := range entry.Others {
		if !s.namesOnAnyPort(held.Backend) {
			longer.Others = append(slices.Clip(longer.Others), forward.Target{Backend: held.Backend})
		}
	}
	return &longer
}

// lowering returns the weights that bring an action's groups down to the split's.
func lowering(action *forward.Action, s *Split) []forward.Target {
	stable := s.stableIn(action)
	stableCanServe := action.Has(stable) || action.CanAdd(stable)
	var others []split.Weighted[forward.Backend]
	for _, g := range action.Groups {
		weight, isOther := s.weightFor(g.Backend)
		// With no stable group to share with, the only share that can be set is none.
		if isOther && (stableCanServe || weight == 0) {
			others = append(others, split.Weighted[forward.Backend]{Backend: g.Backend, Weight: weight})
		}
	}
	edit := split.Lower(presentGroups(action), stable, others, s.Total, awsLimits)
	return toForwardEdit(edit).Set
}

// stableIn returns the group that gets the weight which a retreat frees. If the
// action lacks Stable, that is a new group. It takes the port of the other
// groups, since the split's may be outdated or invalid.
func (s *Split) stableIn(action *forward.Action) forward.Backend {
	if action.Has(s.Stable) {
		return s.Stable
	}
	onOtherPorts := slices.DeleteFunc(presentGroups(action), func(g group) bool { return !s.isStable(g.Backend) })
	if len(onOtherPorts) > 0 {
		// A port without traffic may be one that the Service no longer has.
		return slices.MaxFunc(onOtherPorts, func(a, b group) int { return cmp.Compare(a.Weight, b.Weight) }).Backend
	}
	besideOthers := action.WithPort(forward.Backend{Service: s.Stable.Service})
	if s.Stable.Service == "" || besideOthers.NeedsPort() {
		return s.Stable
	}
	return besideOthers
}

// Lower moves weight from Others to Stable, and does nothing else. It needs no
// record and writes none, so it serves where [Set] cannot.
func Lower(d *draft.Draft, key rules.ActionKey, s *Split) error {
	err := d.CheckNoOtherOwner(key)
	if err != nil {
		return err
	}
	if IsAbsent(d.ActionText(key)) {
		return nil
	}
	action, err := forward.Parse(string(key), d.ActionText(key))
	if err != nil {
		return err
	}
	text, err := action.Reweigh(lowering(&action, s))
	if err != nil {
		return err
	}
	err = checkLogin(d, &action, s.Stable, text)
	if err != nil {
		return err
	}
	d.SetAnnotation(string(key), text)
	return nil
}

// NamesAllTraffic reports whether each group that has weight in an action is a target of the split.
func NamesAllTraffic(d *draft.Draft, key rules.ActionKey, s *Split) bool {
	action, _ := forward.Parse(string(key), d.ActionText(key)) // an unreadable action has no groups
	return !slices.ContainsFunc(action.Groups, func(g forward.Group) bool { return g.TakesTraffic() && !s.namesOnAnyPort(g.Backend) })
}

// GivesOthersTooMuch reports whether [Lower] would change an action.
func GivesOthersTooMuch(d *draft.Draft, key rules.ActionKey, s *Split) bool {
	action, err := forward.Parse(string(key), d.ActionText(key))
	return err == nil && len(lowering(&action, s)) > 0
}

// Verify reads an action afresh, and says why it does not take traffic back as
// the split asks. It returns nil if it does.
func Verify(d *draft.Draft, key rules.ActionKey, s *Split) error {
	action, err := forward.Parse(string(key), d.ActionText(key))
	if err != nil {
		return err
	}
	err = action.CheckWeighted()
	if err != nil {
		return err
	}
	excess := lowering(&action, s)
	if len(excess) > 0 {
		return fault.Invalid(action.GroupsPath(),
			"%s still takes traffic, in a group that the rollout does not control; set that group's weight to 0", excess[0].Label())
	}
	stableServes := slices.ContainsFunc(action.Groups, func(g forward.Group) bool { return s.isStable(g.Backend) && g.TakesTraffic() })
	if !stableServes {
		return fault.Invalid(action.GroupsPath(),
			"the action's own groups take all traffic, and %s gets none; give it a weight there, or remove the other groups", s.Stable.Label())
	}
	return checkRounding(&action, s)
}

// checkRounding reports a canary that keeps too much, because the user's groups
// leave the owner's too little weight to divide.
func checkRounding(action *forward.Action, s *Split) error {
	groups := presentGroups(action)
	ownersWeight := sumWeights(groups, s.namesOnAnyPort)
	for _, g := range groups {
		wanted, _ := s.weightFor(g.Backend)
		err := split.CheckRounding(wanted, s.Total, ownersWeight)
		if err != nil && g.Weight > 0 {
			return fault.Invalid(action.GroupsPath(), "%v", err)
		}
	}
	return nil
}
