package router

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/noclobber/noclobber/albaction/internal/forward"
	"github.com/noclobber/noclobber/albaction/internal/routes"
	"github.com/noclobber/noclobber/albaction/internal/rules"
	"github.com/noclobber/noclobber/internal/fault"
	"github.com/noclobber/noclobber/internal/routing"
)

// RemoveHeaderRoutes is albaction.Router.RemoveHeaderRoutes.
func (r *Router) RemoveHeaderRoutes(live []*ingress, names []string) Changes {
	c := r.newCall(live, r.inRecord(), false)
	c.begin(routing.Retreat)
	for _, e := range c.edits {
		e.run(func() { e.removeRoutes(routes.Named(names...)) })
	}
	return c.finishRetreat()
}

// removeRoutes removes the recorded routes that the filter picks, and reports those that it leaves.
func (e *edit) removeRoutes(picks routes.Filter) {
	var routeTargets []forward.Backend
	for _, route := range e.draft.Ledger.RoutesOf(e.Owner.Name) {
		routeTargets = append(routeTargets, route.Target)
	}
	picked := slices.DeleteFunc(e.routeKeys(nil), func(key rules.ActionKey) bool { return !picks(key) })
	routes.Remove(e.draft, picks)

	// If no canary is recorded, a lost route is told by its form.
	e.reportLeftRoutes(picked, e.recordedCanaries())
	if len(routeTargets) > 0 {
		e.reportLeftRoutes(picked, routeTargets)
	}
}

// removeAllRoutes removes the owner's routes for an abort, recorded or not.
func (e *edit) removeAllRoutes(request *Request) {
	canaries := e.canariesOf(request)
	keys := e.routeKeys(request.Actions)
	routes.Remove(e.draft, routes.Named())

	var lost []rules.ActionKey
	for _, key := range keys {
		// Without a canary to go by, an action of the user's could be taken for a lost route.
		isSafeToJudge := len(canaries) > 0 || e.draft.ActionText(key) == ""
		if isSafeToJudge && routes.IsUnrecorded(e.draft, key, canaries) {
			lost = append(lost, key)
		}
	}
	var bases []rules.ActionKey
	for _, name := range request.Actions {
		bases = append(bases, e.Owner.Key(name))
	}
	routes.RemoveUnrecorded(e.draft, lost, bases)
	e.reportLeftRoutes(keys, canaries)
}

// reportLeftRoutes fails for each route that was to be removed and may still reach a canary.
func (e *edit) reportLeftRoutes(keys []rules.ActionKey, canaries []forward.Backend) {
	for _, key := range keys {
		if routes.IsUnrecorded(e.draft, key, canaries) {
			e.fail(fault.Invalid(key.Path(), lostRouteFormat, key.Name()))
		} else {
			e.fail(routes.CheckReachesNone(e.draft, key, canaries))
		}
	}
}

// noteLostRoutes adds a finding for each route of the owner that is in no record.
func (e *edit) noteLostRoutes(request *Request) {
	canaries := e.canariesOf(request)
	for _, key := range e.routeKeys(request.Actions) {
		if routes.IsUnrecorded(e.draft, key, canaries) {
			e.draft.Findings.Add(CodeUnrecordedRoute, key.Path(), lostRouteFormat, key.Name())
		}
	}
}

const lostRouteFormat = "the header route %q is not in the record, so it stays; " +
	"abort the rollout, set the route again, or delete its paths and annotations"

// routeKeys lists, sorted, the keys under which the owner may have routes: those
// of the Router's names and those in any record. The owner's weighted actions
// are left out, whether they are among the names in actions or in the record.
func (e *edit) routeKeys(actions []string) []rules.ActionKey {
	keys := sets.New(e.draft.Argo().RoutesOf(e.Owner.Name)...)
	for _, name := range e.HeaderRoutes {
		keys.Insert(e.Owner.Key(name))
	}
	for _, route := range e.draft.Ledger.RoutesOf(e.Owner.Name) {
		keys.Insert(route.Key)
	}
	for _, key := range e.draft.SalvagedKeys() {
		if routes.HasHeaderCondition(e.draft, key) {
			keys.Insert(key)
		}
	}
	return slices.DeleteFunc(sets.List(keys), func(key rules.ActionKey) bool {
		return slices.Contains(actions, key.Name()) || e.draft.Ledger.Action(key) != nil
	})
}

// recordedCanaries lists the Others of the owner's recorded actions.
func (e *edit) recordedCanaries() []forward.Backend {
	var canaries []forward.Backend
	for _, entry := range e.draft.Ledger.ActionsOf(e.Owner.Name) {
		for _, held := range entry.Others {
			canaries = append(canaries, held.Backend)
		}
	}
	return canaries
}

// canariesOf lists the request's Others, and the recorded canaries that it does not make stable.
func (e *edit) canariesOf(request *Request) []forward.Backend {
	canaries := e.recordedCanaries()
	if request.Invalid == nil {
		canaries = slices.DeleteFunc(canaries, request.Split.Stable.SameIgnoringPort)
	}
	for _, other := range request.Split.Others {
		canaries = append(canaries, other.Backend)
	}
	return canaries
}
