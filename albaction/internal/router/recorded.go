package router

import (
	"slices"

	"github.com/noclobber/noclobber/albaction/internal/ledger"
	"github.com/noclobber/noclobber/albaction/internal/routes"
	"github.com/noclobber/noclobber/albaction/internal/rules"
	"github.com/noclobber/noclobber/albaction/internal/weights"
	"github.com/noclobber/noclobber/internal/routing"
)

// This file edits the actions that the record gives to the owner, where the
// request does not name them or cannot be trusted.

// retreatByRecord lowers the owner's recorded actions, where the request cannot
// be applied as it stands. A named action that has no record goes by the request.
func (e *edit) retreatByRecord(request *Request) {
	if e.isRaise() {
		return
	}
	entries := weights.EntriesFor(e.draft, &request.Split)
	e.followRetreat(entries, request)

	foundAnAction := len(entries) > 0
	for _, name := range request.Actions {
		key := e.Owner.Key(name)
		isRecorded := slices.ContainsFunc(entries, func(entry ledger.Action) bool { return entry.Key == key })
		mayBeOwners := e.named || slices.Contains(e.draft.SalvagedKeys(), key)
		if !isRecorded && mayBeOwners && !weights.IsAbsent(e.draft.ActionText(key)) {
			foundAnAction = true
			e.lower(key, &request.Split, nil)
			if !weights.NamesAllTraffic(e.draft, key, &request.Split) {
				// With no record, any other group may be the canary that the request fails to name.
				e.fail(request.Invalid)
			}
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
	former := slices.DeleteFunc(weights.EntriesFor(e.draft, &request.Split), func(entry ledger.Action) bool { return isNamed(entry.Key) })
	if !mayRelease {
		e.followRetreat(former, request)
		return
	}

	released := e.releaseFormerActions(former, request)
	for _, route := range e.draft.Ledger.RoutesOf(e.Owner.Name) {
		if slices.Contains(released, route.BaseKey()) || route.Key != e.Owner.Key(route.Key.Name()) {
			routes.Remove(e.draft, func(key rules.ActionKey) bool { return key == route.Key })
		}
	}
}

// releaseFormerActions hands back those of the actions that our own record has,
// and returns their keys. It waits while the request names an action that no
// named Ingress uses, since that name may be a typo for a former action's.
func (e *edit) releaseFormerActions(former []ledger.Action, request *Request) (released []rules.ActionKey) {
	if len(former) == 0 {
		return nil
	}
	unused := slices.IndexFunc(request.Actions, e.isUnusedAction)
	if unused >= 0 {
		for _, entry := range former {
			e.draft.Findings.Add(routing.CodeNotApplied, entry.Key.Path(),
				"the rollout no longer names this action, and names %q, which no path uses; correct that name, or remove it", request.Actions[unused])
		}
		e.followRetreat(former, request)
		return nil
	}
	for _, entry := range former {
		if e.draft.Ledger.Action(entry.Key) != nil {
			released = append(released, entry.Key)
			e.releaseAction(&entry)
		}
	}
	return released
}

func (c *call) isUnusedAction(name string) bool {
	return !slices.ContainsFunc(c.selection.Named, func(ing *ingress) bool { return rules.RoutesTo(ing, name) })
}

// followRetreat lowers recorded actions to the request's weights. A raise leaves them as they are.
func (e *edit) followRetreat(entries []ledger.Action, request *Request) {
	if e.isRaise() {
		return
	}
	for i := range entries {
		e.lower(entries[i].Key, weights.ByRecord(&entries[i], &request.Split), nil)
	}
}
