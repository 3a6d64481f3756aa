package weights

import (
	"errors"
	"slices"

	"github.com/noclobber/noclobber/albaction/internal/argo"
	"github.com/noclobber/noclobber/albaction/internal/draft"
	"github.com/noclobber/noclobber/albaction/internal/forward"
	"github.com/noclobber/noclobber/albaction/internal/ledger"
	"github.com/noclobber/noclobber/albaction/internal/rules"
	"github.com/noclobber/noclobber/internal/split"
)

// EntriesOf lists the actions whose weights the draft's owner controls: those
// in our record, and those that argo-rollouts wrote and lists for the owner alone.
func EntriesOf(d *draft.Draft) []ledger.Action {
	entries := d.Ledger.ActionsOf(d.Owner.Name)
	argoKeys := d.Argo().KeysOf(d.Owner.Name)
	slices.Sort(argoKeys)
	for _, text := range slices.Compact(argoKeys) {
		key := rules.ActionKey(text)
		if !key.IsValid() || d.Ledger.OwnerOf(key) != "" || d.Argo().OtherOwner(d.Owner.Name, key) != "" {
			continue
		}
		// An action that cannot be read has no groups, so it is not adopted.
		action, _ := forward.Parse(text, d.ActionText(key))
		adopted := argo.Adopt(&action, d.Owner.Name)
		if adopted != nil {
			entries = append(entries, *adopted)
		}
	}
	return entries
}

// Release ends the owner's control of one action, and takes it out of the
// records. After an error the draft is as it was.
func Release(d *draft.Draft, entry *ledger.Action) error {
	action, err := forward.Open(string(entry.Key), d.ActionText(entry.Key))
	hasNothingToRestore := errors.Is(err, forward.ErrNotForward) || IsAbsent(d.ActionText(entry.Key))
	if err != nil && !hasNothingToRestore {
		return err
	}

	// If none of the owner's targets is left, the user has put something else in their place.
	hasOwnersTarget := slices.ContainsFunc(entry.Targets(), func(held ledger.Held) bool { return action.HasOnAnyPort(held.Backend) })
	if hasOwnersTarget {
		text, err := restore(&action, entry)
		if err != nil {
			return err
		}
		err = checkLogin(d, &action, entry.Stable.Backend, text)
		if err != nil {
			return err
		}
		d.SetAnnotation(string(entry.Key), text)
	}
	d.Ledger.Delete(entry.Key)
	d.Argo().Remove(entry.Owner, string(entry.Key))
	return nil
}

// restore returns the action's text with the user's weights, stickiness and spelling again.
func restore(action *forward.Action, entry *ledger.Action) (string, error) {
	claim := followClaim(action, entry.Claim, &Split{})
	present := presentGroups(action)
	heir := claim.Heir(present)

	text := action.Text
	var err error
	heirHasAllTraffic := len(action.Groups) == 1 && action.Has(heir.Backend) && !action.Groups[0].HasWeight()
	if !heirHasAllTraffic {
		text, err = action.Apply(toForwardEdit(split.HandBack(present, claim, awsLimits)))
		if err != nil {
			return "", err
		}
	}
	if entry.Stickiness != nil {
		text, err = forward.EndOverride(action.Key, text, entry.Stickiness)
		if err != nil {
			return "", err
		}
	}
	return forward.Respell(action.Key, text, heir.Backend, heir.Spelling)
}
