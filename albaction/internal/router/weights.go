package router

import (
	"slices"

	"github.com/noclobber/noclobber/albaction/internal/forward"
	"github.com/noclobber/noclobber/albaction/internal/ledger"
	"github.com/noclobber/noclobber/albaction/internal/routes"
	"github.com/noclobber/noclobber/albaction/internal/rules"
	"github.com/noclobber/noclobber/albaction/internal/weights"
	"github.com/noclobber/noclobber/internal/fault"
	"github.com/noclobber/noclobber/internal/routing"
)

// Request is a split, and the actions that it is for.
type Request struct {
	Actions []string
	Split   weights.Split
	// Invalid says what is wrong with the request. A retreat then goes by the record.
	Invalid error
}

// SetWeights is albaction.Router.SetWeights.
func (r *Router) SetWeights(live []*ingress, request *Request) (Changes, error) {
	c := r.newCall(live, r.inRecord(), request.mayOverwrite())
	c.begin(c.directionOf(request))
	c.reportInvalid(fault.Join(request.Invalid, c.checkNamesAnIngress()))
	if c.report.Direction == routing.Raise && request.Invalid != nil {
		return c.finish()
	}
	for _, e := range c.edits {
		e.run(func() {
			e.setWeights(request)
			for _, key := range e.unrecordedRoutes(request.Actions, e.canariesOf(request)) {
				e.draft.Findings.Add(CodeUnrecordedRoute, key.Path(), "%s", lostRouteMessage(key))
			}
		})
	}
	return c.finish()
}

// Abort is albaction.Router.Abort. The request's Others have no weight.
func (r *Router) Abort(live []*ingress, request *Request) Changes {
	c := r.newCall(live, r.inRecord(), request.mayOverwrite())
	c.begin(routing.Retreat)
	c.reportInvalid(fault.Join(request.Invalid, c.checkNamesAnIngress()))
	for _, e := range c.edits {
		e.run(func() {
			e.removeAllRoutes(request)
			e.setWeights(request)
		})
	}
	return c.finishRetreat()
}

func (r *Request) mayOverwrite() bool { return r.Split.Overwrite && r.Invalid == nil }

// directionOf compares the request with the weights on the named Ingresses. If
// it can read none there, it looks at the other Ingresses that the owner holds.
func (c *call) directionOf(request *Request) routing.Direction {
	step := routing.Step{Others: routing.Share{Total: int64(request.Split.Total)}}
	for _, other := range request.Split.Others {
		step.Others.Weight += int64(max(other.Weight, 0))
	}
	observedNamed := false
	for _, e := range c.edits {
		if !e.named && observedNamed {
			break
		}
		for _, name := range request.Actions {
			key := c.Owner.Key(name)
			isInUse := rules.RoutesTo(e.original, name) || e.ownsAction(key)
			if isInUse && e.isAvailable(key) {
				weights.Observe(e.draft, key, &request.Split, &step)
				observedNamed = e.named
			}
		}
	}
	return step.Direction()
}

func (e *edit) ownsAction(key rules.ActionKey) bool {
	return e.draft.Ledger.OwnerOf(key) == e.Owner.Name && e.draft.ActionText(key) != ""
}

func (e *edit) setWeights(request *Request) {
	mayCleanUp := e.selection.MayCleanUp() && request.Invalid == nil && e.cannotRecord == nil
	switch {
	case !e.named && mayCleanUp:
		e.release()
	case !e.named || request.Invalid != nil:
		e.retreatByRecord(request)
	default:
		tookEffect := e.setNamedActions(request)
		e.leaveFormerActions(request, mayCleanUp && tookEffect)
		e.refresh()
	}
}

// setNamedActions reports whether an action that the Ingress routes to has taken the split.
func (e *edit) setNamedActions(request *Request) (tookEffect bool) {
	anyIsInUse := false
	for _, name := range request.Actions {
		key := e.Owner.Key(name)
		isRouted := rules.RoutesTo(e.draft.Ingress(), name)
		switch {
		case e.isUnderNewPrefix(key):
			anyIsInUse = true
		case isRouted:
			anyIsInUse = true
			tookEffect = e.setAction(key, &request.Split) || tookEffect
		case e.ownsAction(key):
			// An action that has lost its path must not come back at an old weight.
			anyIsInUse = anyIsInUse || !e.isRaise()
			e.setAction(key, &request.Split)
		case e.draft.OtherOwner(key) != "" || weights.IsAbsent(e.draft.ActionText(key)):
			// No path uses the name, and there is nothing of the owner's under it.
		case e.isRaise():
			// The same call is a retreat when it is repeated, and must then find
			// nothing to lower. An action that no path uses stops no raise.
			_ = weights.Lower(e.draft, key, &request.Split)
		default:
			// An action that has lost its path and its record must not come back at an old weight either.
			anyIsInUse = true
			e.lower(key, &request.Split, nil)
		}
	}
	if !anyIsInUse {
		e.fail(rules.NotRoutedError(e.draft.Ingress(), request.Actions...))
	}
	return tookEffect
}

// isUnderNewPrefix reports, with a finding, that a retreat would create an action
// that the owner already has under another prefix. That is most likely a typo, so
// the recorded action follows the retreat and no second one is made.
func (e *edit) isUnderNewPrefix(key rules.ActionKey) bool {
	if e.isRaise() || key.Prefix() == rules.DefaultPrefix || e.draft.ActionText(key) != "" {
		return false
	}
	for _, entry := range weights.EntriesOf(e.draft) {
		if entry.Key != key && entry.Key.Name() == key.Name() {
			e.draft.Findings.Add(CodePrefixChanged, entry.Key.Path(),
				"the rollout's annotation prefix is %q, but its action is this one, so traffic was taken back here; check the prefix", key.Prefix())
			return true
		}
	}
	return false
}

// setAction reports whether the action has taken the whole split. Where it
// cannot, a retreat still lowers its weights.
func (e *edit) setAction(key rules.ActionKey, split *weights.Split) bool {
	caller := weights.Retreat
	if e.isRaise() {
		caller = weights.Raise
	}
	err := e.cannotRecord
	if err == nil {
		err = e.releaseGoneOwners(key)
	}
	if err == nil {
		err = weights.Set(e.draft, key, split, caller)
	}

	switch {
	case e.isRaise():
		e.fail(err)
	case err == nil:
		e.fail(weights.Verify(e.draft, key, split))
	default:
		e.lower(key, split.WithDropped(e.draft.Ledger.Action(key)), err)
	}
	return err == nil
}

// lower takes traffic back on one action, and changes nothing else. refusal is
// why the action could not take the whole split, or nil.
func (e *edit) lower(key rules.ActionKey, split *weights.Split, refusal error) {
	err := weights.Lower(e.draft, key, split)
	if err == nil && weights.IsAbsent(e.draft.ActionText(key)) {
		e.fail(refusal)
		return
	}
	if err == nil {
		err = weights.Verify(e.draft, key, split)
	}
	if err != nil {
		e.fail(refusal, err)
		return
	}
	e.draft.Findings.AddErrors(CodeOnlyLowered, refusal)
}

// retreatByRecord lowers the owner's recorded actions, where the request cannot
// be applied as it stands. A named action that has no record goes by the request.
func (e *edit) retreatByRecord(request *Request) {
	if e.isRaise() {
		return
	}
	entries := weights.EntriesOf(e.draft)
	for i := range entries {
		e.lower(entries[i].Key, weights.ByRecord(&entries[i], &request.Split), nil)
	}

	foundAnAction := len(entries) > 0
	for _, name := range request.Actions {
		key := e.Owner.Key(name)
		isRecorded := slices.ContainsFunc(entries, func(entry ledger.Action) bool { return entry.Key == key })
		mayBeOwners := e.named || slices.Contains(e.draft.SalvagedKeys(), key)
		if !isRecorded && mayBeOwners && !weights.IsAbsent(e.draft.ActionText(key)) {
			foundAnAction = true
			e.lower(key, &request.Split, nil)
		}
	}
	if !foundAnAction && e.named {
		e.fail(request.Invalid)
	}
	if !e.named {
		e.fail(e.recordErr)
	}
}

// leaveFormerActions deals with the owner's recorded actions that the request
// does not name, and with routes on them or under a former prefix. Until it may
// release them, they only follow a retreat.
func (e *edit) leaveFormerActions(request *Request, mayRelease bool) {
	isNamed := func(key rules.ActionKey) bool {
		return slices.Contains(request.Actions, key.Name()) && key == e.Owner.Key(key.Name())
	}
	if !mayRelease {
		for _, entry := range weights.EntriesOf(e.draft) {
			if !isNamed(entry.Key) && !e.isRaise() {
				e.lower(entry.Key, weights.ByRecord(&entry, &request.Split), nil)
			}
		}
		return
	}

	var former []rules.ActionKey
	for _, entry := range e.draft.Ledger.ActionsOf(e.Owner.Name) {
		if !isNamed(entry.Key) {
			former = append(former, entry.Key)
			e.releaseAction(&entry)
		}
	}
	for _, route := range e.draft.Ledger.RoutesOf(e.Owner.Name) {
		if slices.Contains(former, route.BaseKey()) || route.Key != e.Owner.Key(route.Key.Name()) {
			routes.Remove(e.draft, func(key rules.ActionKey) bool { return key == route.Key })
		}
	}
}

// refresh brings the owner's routes and argo-rollouts' record up to date.
func (e *edit) refresh() {
	if e.cannotRecord != nil {
		return
	}
	routes.RefreshAll(e.draft)
	// Check reports a broken record of argo-rollouts. It stops only a raise.
	err := e.draft.RecordForArgo()
	if e.isRaise() {
		e.fail(err)
	}
}

// canariesOf lists the targets that a request or the record calls canaries. request may be nil.
func (e *edit) canariesOf(request *Request) []forward.Backend {
	var canaries []forward.Backend
	if request != nil {
		for _, other := range request.Split.Others {
			canaries = append(canaries, other.Backend)
		}
	}
	for _, entry := range e.draft.Ledger.ActionsOf(e.Owner.Name) {
		for _, held := range entry.Others {
			isStableNow := request != nil && request.Invalid == nil && request.Split.Stable.SameIgnoringPort(held.Backend)
			if !isStableNow {
				canaries = append(canaries, held.Backend)
			}
		}
	}
	return canaries
}
