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
	var former []rules.ActionKey
	for _, entry := range weights.EntriesFor(e.draft, &request.Split) {
		switch {
		case isNamed(entry.Key):
		case !mayRelease || e.waitsForAnAction(entry.Key, request):
			if !e.isRaise() {
				e.lower(entry.Key, weights.ByRecord(&entry, &request.Split), nil)
			}
		case e.draft.Ledger.Action(entry.Key) != nil:
			former = append(former, entry.Key)
			e.releaseAction(&entry)
		}
	}
	if !mayRelease {
		return
	}
	for _, route := range e.draft.Ledger.RoutesOf(e.Owner.Name) {
		if slices.Contains(former, route.BaseKey()) || route.Key != e.Owner.Key(route.Key.Name()) {
			routes.Remove(e.draft, func(key rules.ActionKey) bool { return key == route.Key })
		}
	}
}

// waitsForAnAction reports, with a finding, that the request names an action which
// no named Ingress uses. That name may be a typo for the former action's.
func (e *edit) waitsForAnAction(former rules.ActionKey, request *Request) bool {
	for _, name := range request.Actions {
		usesIt := func(ing *ingress) bool { return rules.RoutesTo(ing, name) }
		if !slices.ContainsFunc(e.selection.Named, usesIt) {
			e.draft.Findings.Add(routing.CodeNotApplied, former.Path(),
				"the rollout no longer names this action, and names %q, which no path uses; correct that name, or remove it", name)
			return true
		}
	}
	return false
}
