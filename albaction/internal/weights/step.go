package weights

import (
	"slices"

	"github.com/noclobber/noclobber/albaction/internal/check"
	"github.com/noclobber/noclobber/albaction/internal/draft"
	"github.com/noclobber/noclobber/albaction/internal/forward"
	"github.com/noclobber/noclobber/albaction/internal/ledger"
	"github.com/noclobber/noclobber/albaction/internal/rules"
	"github.com/noclobber/noclobber/internal/fault"
	"github.com/noclobber/noclobber/internal/split"
)

// A step works out one action's new text. It changes nothing in the draft but its findings.
type step struct {
	draft  *draft.Draft
	caller Caller
	action *forward.Action
	last   *ledger.Action // nil on the owner's first call
	// followsUsersPorts is true in a retreat on an action whose ports the user has changed.
	followsUsersPorts bool
}

// An outcome is an action's new text, and what to record about it.
type outcome struct {
	text       string
	claim      ledger.Claim
	stickiness *forward.Override
}

func (st *step) apply(wanted *Split) (outcome, error) {
	var moves portMoves
	if st.caller == Retreat {
		moves = usersMoves(st.action, st.last, wanted)
	}
	if len(moves) == 0 {
		return st.write(wanted)
	}

	for named, moved := range moves {
		st.draft.Findings.Add(CodePortChanged, st.action.GroupsPath(),
			"the rollout names %s, but the action has it on port %s, so traffic can only be taken back; give both the same port",
			named.Label(), moved.Port.String())
	}
	st.followsUsersPorts = true
	next, err := st.write(moves.follow(wanted))
	next.claim = mapClaim(next.claim, moves.undo)
	return next, err
}

// write applies the split, and undoes what is left of the owner's last entry.
func (st *step) write(wanted *Split) (outcome, error) {
	var lastClaim *ledger.Claim
	var lastOverride *forward.Override
	if st.last != nil {
		followed := followClaim(st.action, st.last.Claim, wanted)
		lastClaim = &followed
		lastOverride = st.last.Stickiness
	}
	s := st.fillPorts(wanted, portHints(lastClaim, wanted))
	edit, claim, err := st.plan(&s, lastClaim)
	if err != nil {
		return outcome{}, err
	}

	err = st.settleUnlisted(&claim, edit, wanted)
	if err != nil {
		return outcome{}, err
	}

	next := outcome{claim: claim}
	next.text, err = st.action.Apply(edit)
	if err != nil {
		return outcome{}, err
	}
	if s.Stickiness != nil {
		next.stickiness = st.action.Sticky.OverrideWith(*s.Stickiness, lastOverride)
	} else if lastOverride != nil {
		next.text, err = forward.EndOverride(st.action.Key, next.text, lastOverride)
	}
	return next, err
}

// settleUnlisted deals with the claim's targets that the edit leaves out of the
// action, and whose port was inferred. Each keeps its recorded port, so that a
// repeat writes the same record. It is an error if one has no port to record.
func (st *step) settleUnlisted(claim *ledger.Claim, edit forward.Edit, wanted *Split) error {
	settle := func(held *ledger.Held) error {
		if forward.HasTarget(edit.Set, held.Backend) {
			return nil
		}
		portIsGiven := !held.Backend.NeedsPort() && wanted.namesExactly(held.Backend)
		if st.last != nil && !portIsGiven {
			for _, recorded := range st.last.Targets() {
				if recorded.Backend.SameIgnoringPort(held.Backend) {
					held.Backend = recorded.Backend
				}
			}
		}
		if held.Backend.NeedsPort() {
			return st.action.NoPortError(held.Backend)
		}
		return nil
	}

	err := settle(&claim.Stable)
	for i := range claim.Others {
		err = fault.Join(err, settle(&claim.Others[i]))
	}
	return err
}

// idleIsOptional reports whether a target that gets no traffic may be left out.
// After a user's edit there may be no port or no room for it, and that must not stop an abort.
func (st *step) idleIsOptional() bool { return st.last != nil || st.caller == Retreat }

func (st *step) fillPorts(wanted *Split, hints forward.PortHints) Split {
	s := wanted.withPorts(st.action, hints)
	if st.idleIsOptional() && !s.hasUsablePorts() {
		shorter := wanted.withoutAbsentIdle(st.action)
		return shorter.withPorts(st.action, hints)
	}
	return s
}

// plan asks the split policy for the edit.
func (st *step) plan(s *Split, last *ledger.Claim) (forward.Edit, ledger.Claim, error) {
	present := slices.DeleteFunc(presentGroups(st.action), func(g group) bool {
		return forward.AnyCovers(s.Remove, g.Backend) && !s.namesExactly(g.Backend)
	})
	w := wish{Stable: target{Backend: s.Stable}, Total: s.Total, OnMismatch: st.caller.onMismatch(), Limits: awsLimits}
	w.Placeholder = st.placeholder(s, last)
	w.Others = make([]target, len(s.Others))
	for i, other := range s.Others {
		w.Others[i] = target{Backend: other.Backend, Weight: other.Weight, WhenIdle: st.whenIdle(s, other)}
	}

	planned, claim, err := split.Plan(present, last, w)
	if err != nil {
		return forward.Edit{}, ledger.Claim{}, st.explainMismatch(s, err)
	}
	edit := toForwardEdit(planned)
	edit.Remove = append(edit.Remove, s.Remove...)
	edit.Stickiness = s.Stickiness
	return edit, claim, nil
}

// explainMismatch words the policy's refusal. To the policy, a target on another
// port than the split's is one of the user's groups, so the action editor's
// account of that comes first.
func (st *step) explainMismatch(s *Split, mismatch error) error {
	_, err := st.action.Apply(forward.Edit{Set: append(slices.Clip(s.Others), forward.Target{Backend: s.Stable, Weight: 1}), Remove: s.Remove})
	if err != nil {
		return err
	}
	return fault.Mark(forward.ErrUsersGroup, fault.Invalid(st.action.GroupsPath(), "%v", mismatch))
}

// placeholder returns the action's only group if that merely repeats the
// action's name, as manifests for a root Service do. Otherwise it returns nil.
func (st *step) placeholder(s *Split, last *ledger.Claim) *forward.Backend {
	if len(st.action.Groups) != 1 {
		return nil
	}
	only := &st.action.Groups[0]
	_, isHeld := last.Find(only.Backend)
	isNamed := isHeld || s.namesOnAnyPort(only.Backend) || forward.AnyCovers(s.Remove, only.Backend)
	if isNamed || only.Service != rules.ActionKey(st.action.Key).Name() {
		return nil
	}
	// Owner.SetWeights is documented to refuse a group that has no weight.
	if st.caller == Direct && !only.HasWeight() {
		return nil
	}
	return &only.Backend
}

// whenIdle says whether one of Others is listed while it has no weight.
func (st *step) whenIdle(s *Split, other forward.Target) split.Idle {
	code, harm := st.harmOfListing(s, other)
	if harm != "" && other.Weight == 0 {
		usersGroupStays := st.action.Has(other.Backend) && !st.ownerAdded(other.Backend)
		if !usersGroupStays {
			st.draft.Findings.Add(code, st.action.GroupsPath(), "%s is left out of the action, since %s", other.Label(), harm)
		}
		return split.OmitIdle
	}
	switch {
	case st.action.HasOnAnyPort(other.Backend):
		return split.ListIdle
	case st.followsUsersPorts:
		// The port that the split names for this target may no longer exist either.
		return split.OmitIdle
	case st.idleIsOptional():
		return split.ListIdleIfRoom
	default:
		return split.ListIdle
	}
}

func (st *step) ownerAdded(backend forward.Backend) bool {
	if st.last == nil {
		return false
	}
	held, _ := st.last.Find(backend)
	return held.Added
}

// harmOfListing says what a group would break even at weight 0, and gives the
// code of that fault. Both are empty if it would break nothing.
func (st *step) harmOfListing(s *Split, other forward.Target) (code, harm string) {
	d := st.draft
	if other.Service != "" && d.Services.Lacks(other.Service) {
		return check.CodeMissingService, "there is no such Service, and naming it can stop the whole IngressGroup; create the Service"
	}
	if d.Services.Get(s.Stable.Service) == nil {
		return "", ""
	}
	prefix := rules.ActionKey(st.action.Key).Prefix()
	alone := d.Services.LoginOf(d.Ingress(), prefix, []forward.Backend{s.Stable})
	together := d.Services.LoginOf(d.Ingress(), prefix, []forward.Backend{s.Stable, other.Backend})
	if !together.Keeps(alone) {
		return check.CodeAuthDisabled, secondGroupEndsLogin(s.Stable)
	}
	return "", ""
}

// overwrite starts the action afresh, with such ports as the old value and the last entry give.
func (st *step) overwrite(wanted *Split) (outcome, error) {
	var hints forward.PortHints
	if st.last != nil {
		hints.Remembered = portHints(&st.last.Claim, wanted).Remembered
	}
	s := wanted.withPorts(st.action, hints)
	empty, err := forward.Open(st.action.Key, "")
	if err != nil {
		return outcome{}, err
	}
	afresh := step{draft: st.draft, caller: st.caller, action: &empty}
	return afresh.write(&s)
}
