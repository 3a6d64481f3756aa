package weights

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/noclobber/noclobber/albaction/internal/argo"
	"github.com/noclobber/noclobber/albaction/internal/draft"
	"github.com/noclobber/noclobber/albaction/internal/forward"
	"github.com/noclobber/noclobber/albaction/internal/ledger"
	"github.com/noclobber/noclobber/albaction/internal/rules"
	"github.com/noclobber/noclobber/internal/ownership"
	"github.com/noclobber/noclobber/internal/split"
)

// Set writes the split to one action, and records the owner's claim. After an
// error the draft is as it was.
func Set(d *draft.Draft, key rules.ActionKey, s *Split) error {
	err := checkKey(d, key)
	if err != nil {
		return err
	}

	var next outcome
	action, err := forward.Open(string(key), d.ActionText(key))
	last := lastEntry(d, &action)
	if err == nil {
		next, err = apply(&action, last, s)
	}
	if err != nil && s.Overwrite {
		next, err = overwrite(&action, last, s)
	}
	if err != nil {
		return err
	}

	d.SetAnnotation(string(key), next.text)
	d.Ledger.PutAction(ledger.Action{Key: key, Owner: d.Owner.Name, Claim: next.claim, Stickiness: next.stickiness})
	return nil
}

func checkKey(d *draft.Draft, key rules.ActionKey) error {
	err := d.CheckOwnership(key)
	if err != nil {
		return err
	}
	if d.IsRoute(key) {
		return field.Forbidden(key.Path(), "it is a header route; name its base action")
	}
	if d.ActionText(key) == "" {
		return ownership.CheckKey(string(key))
	}
	return nil
}

// lastEntry returns what the owner controlled in the action before this call,
// by our record or else by argo-rollouts'. It is nil on the first call.
func lastEntry(d *draft.Draft, action *forward.Action) *ledger.Action {
	recorded := d.Ledger.Action(rules.ActionKey(action.Key))
	if recorded != nil {
		return recorded
	}
	if slices.Contains(d.Argo().KeysOf(d.Owner.Name), action.Key) {
		return argo.Adopt(action, d.Owner.Name)
	}
	return nil
}

// An outcome is an action's new text, and what to record about it.
type outcome struct {
	text       string
	claim      ledger.Claim
	stickiness *forward.Override
}

// apply writes the split, and undoes what is left of the owner's last entry, which may be nil.
func apply(action *forward.Action, last *ledger.Action, wanted *Split) (outcome, error) {
	var lastClaim *ledger.Claim
	var lastOverride *forward.Override
	if last != nil {
		followed := followPorts(action, last.Claim, wanted.namesOnAnyPort)
		lastClaim = &followed
		lastOverride = last.Stickiness
	}
	hints := portHints(lastClaim, wanted)
	s := wanted.withPorts(action, hints)
	// After a user's edit there may be no port or no room for a target that
	// gets no traffic anyway. That must not stop an abort.
	idleIsOptional := last != nil
	if idleIsOptional && !s.hasUsablePorts() {
		s = wanted.withoutAbsentIdle(action)
		s = s.withPorts(action, hints)
	}

	present := slices.DeleteFunc(presentGroups(action), func(g group) bool {
		return forward.AnyCovers(s.Remove, g.Backend) && !s.namesExactly(g.Backend)
	})
	planned, claim, err := split.Plan(present, lastClaim, wishFor(action, &s, idleIsOptional))
	if err != nil {
		return outcome{}, err
	}
	edit := toForwardEdit(planned)
	edit.Remove = append(edit.Remove, s.Remove...)
	edit.Stickiness = s.Stickiness

	next := outcome{claim: claim}
	next.text, err = action.Apply(edit)
	if err != nil {
		return outcome{}, err
	}
	if s.Stickiness != nil {
		next.stickiness = action.Sticky.OverrideWith(*s.Stickiness, lastOverride)
	} else if lastOverride != nil {
		next.text, err = forward.EndOverride(action.Key, next.text, lastOverride)
	}
	return next, err
}

// wishFor describes the split to the policy.
func wishFor(action *forward.Action, s *Split, idleIsOptional bool) wish {
	w := wish{Stable: target{Backend: s.Stable}, Others: make([]target, len(s.Others)), Total: s.Total, Limits: awsLimits}
	for i, other := range s.Others {
		w.Others[i] = target{Backend: other.Backend, Weight: other.Weight}
		if idleIsOptional && !action.HasOnAnyPort(other.Backend) {
			w.Others[i].WhenIdle = split.ListIdleIfRoom
		}
	}
	return w
}

// overwrite starts the action afresh, with such ports as the old value and the last entry give.
func overwrite(old *forward.Action, last *ledger.Action, wanted *Split) (outcome, error) {
	var hints forward.PortHints
	if last != nil {
		hints.Remembered = portHints(&last.Claim, wanted).Remembered
	}
	s := wanted.withPorts(old, hints)
	empty, err := forward.Open(old.Key, "")
	if err != nil {
		return outcome{}, err
	}
	return apply(&empty, nil, &s)
}
