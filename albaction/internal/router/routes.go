package router

import (
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/noclobber/noclobber/albaction/internal/forward"
	"github.com/noclobber/noclobber/albaction/internal/ledger"
	"github.com/noclobber/noclobber/albaction/internal/routes"
	"github.com/noclobber/noclobber/albaction/internal/rules"
	"github.com/noclobber/noclobber/albaction/internal/weights"
	"github.com/noclobber/noclobber/internal/fault"
	"github.com/noclobber/noclobber/internal/routing"
)

// SetHeaderRoute is albaction.Router.SetHeaderRoute. invalid says what is wrong with the route.
func (r *Router) SetHeaderRoute(live []*ingress, route ledger.Route, invalid error) (Changes, error) {
	namedOnly := func(*ingress) bool { return false }
	c := r.newCall(live, namedOnly, false)
	c.begin(routing.Raise)
	isListed := slices.Contains(r.HeaderRoutes, route.Key.Name())
	if !isListed && len(r.HeaderRoutes) > 0 {
		invalid = fault.Join(invalid, field.NotSupported(field.NewPath("name"), route.Key.Name(), r.HeaderRoutes))
	}
	c.reportInvalid(fault.Join(invalid, c.checkNamesAnIngress()))
	if invalid != nil {
		return c.finish()
	}
	for _, e := range c.edits {
		e.run(func() { e.fail(e.setRoute(route, routes.Options{Order: r.HeaderRoutes, Adopt: isListed})) })
	}
	return c.finish()
}

func (e *edit) setRoute(route ledger.Route, options routes.Options) error {
	err := fault.Join(e.releaseGoneOwners(route.Key), e.releaseGoneOwners(route.BaseKey()), e.checkReadable(route.BaseKey()))
	if err != nil {
		return err
	}
	err = routes.Set(e.draft, route, options)
	if err != nil {
		return err
	}
	return e.draft.RecordForArgo()
}

// checkReadable refuses a broken action, since the load balancer controller
// applies nothing on an Ingress that has one.
func (e *edit) checkReadable(key rules.ActionKey) error {
	text := e.draft.ActionText(key)
	if weights.IsAbsent(text) {
		return nil
	}
	_, err := forward.Parse(string(key), text)
	if errors.Is(err, forward.ErrNotForward) {
		return nil
	}
	return err
}

// RemoveHeaderRoutes is albaction.Router.RemoveHeaderRoutes.
func (r *Router) RemoveHeaderRoutes(live []*ingress, names []string) Changes {
	c := r.newCall(live, r.inRecord(), false)
	c.begin(routing.Retreat)
	for _, e := range c.edits {
		e.run(func() { e.removeRoutes(routes.Named(names...), e.canariesOf(nil)) })
	}
	return c.finishRetreat()
}

// removeRoutes removes the recorded routes that the filter picks, and reports those that it leaves.
func (e *edit) removeRoutes(picks routes.Filter, canaries []forward.Backend) {
	candidates := e.routeKeys(nil)
	for _, route := range e.draft.Ledger.RoutesOf(e.Owner.Name) {
		canaries = append(canaries, route.Target)
	}
	routes.Remove(e.draft, picks)
	for _, key := range candidates {
		switch {
		case !picks(key):
		case routes.IsUnrecorded(e.draft, key, canaries):
			e.fail(fault.Invalid(key.Path(), "%s", lostRouteMessage(key)))
		default:
			e.fail(routes.CheckSilent(e.draft, key, canaries))
		}
	}
}

// removeAllRoutes removes the owner's routes for an abort, recorded or not.
func (e *edit) removeAllRoutes(request *Request) {
	canaries := e.canariesOf(request)
	candidates := e.routeKeys(request.Actions)
	routes.Remove(e.draft, routes.Named())

	// Without a canary to go by, an action of the user's could be taken for a lost route.
	var lost []rules.ActionKey
	for _, key := range candidates {
		hasNoAction := e.draft.ActionText(key) == ""
		if (len(canaries) > 0 || hasNoAction) && routes.IsUnrecorded(e.draft, key, canaries) {
			lost = append(lost, key)
		}
	}
	var bases []rules.ActionKey
	for _, name := range request.Actions {
		bases = append(bases, e.Owner.Key(name))
	}
	routes.RemoveUnrecorded(e.draft, lost, bases)

	for _, key := range candidates {
		if routes.IsUnrecorded(e.draft, key, canaries) {
			e.fail(fault.Invalid(key.Path(), "%s", lostRouteMessage(key)))
		} else {
			e.fail(routes.CheckSilent(e.draft, key, canaries))
		}
	}
}

// unrecordedRoutes lists what looks like the owner's routes, and is in no record.
func (e *edit) unrecordedRoutes(actions []string, canaries []forward.Backend) []rules.ActionKey {
	return slices.DeleteFunc(e.routeKeys(actions), func(key rules.ActionKey) bool { return !routes.IsUnrecorded(e.draft, key, canaries) })
}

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

func lostRouteMessage(key rules.ActionKey) string {
	return fmt.Sprintf("the header route %q is not in the record, so it stays; "+
		"abort the rollout, set the route again, or delete its paths and annotations", key.Name())
}
