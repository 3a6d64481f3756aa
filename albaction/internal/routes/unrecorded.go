package routes

import (
	"errors"
	"slices"

	"github.com/noclobber/noclobber/albaction/internal/conditions"
	"github.com/noclobber/noclobber/albaction/internal/draft"
	"github.com/noclobber/noclobber/albaction/internal/forward"
	"github.com/noclobber/noclobber/albaction/internal/ledger"
	"github.com/noclobber/noclobber/albaction/internal/rules"
	"github.com/noclobber/noclobber/internal/fault"
)

// The functions in this file recognise a route whose record has been lost or
// reverted. The caller knows which names the owner's routes may have.

// IsUnrecorded reports whether a key that no record lists holds what is left of
// a route: an action that sends everything to one of the targets, or only paths
// and header conditions. If the targets are not known, an action with any one
// group and header conditions counts.
func IsUnrecorded(d *draft.Draft, key rules.ActionKey, targets []forward.Backend) bool {
	if !isUnowned(d, key) {
		return false
	}
	if d.ActionText(key) == "" {
		hasOnlyPaths := d.Annotation(key.Conditions()) == "" && rules.RoutesTo(d.Ingress(), key.Name())
		return hasOnlyPaths || HasHeaderCondition(d, key)
	}
	action, _ := forward.Parse(string(key), d.ActionText(key))
	if len(action.Groups) != 1 {
		return false
	}
	if len(targets) == 0 {
		return HasHeaderCondition(d, key)
	}
	return slices.ContainsFunc(targets, action.HasOnAnyPort)
}

func isUnowned(d *draft.Draft, key rules.ActionKey) bool {
	return d.Ledger.OwnerOf(key) == "" && d.OtherOwner(key) == "" && !d.IsRoute(key)
}

// HasHeaderCondition reports whether the conditions of an action match on a header.
func HasHeaderCondition(d *draft.Draft, key rules.ActionKey) bool {
	list, _ := conditions.Read(d.Ingress().Annotations, key.Conditions())
	return slices.ContainsFunc(list, func(c conditions.Condition) bool { return c.Field == conditions.FieldHeader })
}

// RemoveUnrecorded takes out routes that [IsUnrecorded] has found. Their
// transforms go too if they are the same as those of one of the bases.
func RemoveUnrecorded(d *draft.Draft, keys, bases []rules.ActionKey) {
	var found []ledger.Route
	for _, key := range keys {
		route := ledger.Route{Key: key}
		for _, base := range bases {
			if d.Annotation(base.Transforms()) == d.Annotation(key.Transforms()) {
				route.Base = base.Name()
			}
		}
		found = append(found, route)
	}
	erase(d, found)
}

// isAdoptable reports whether a route may take a name that seems to be the user's:
// what is there is a route to the same target, or only the user's transforms for it.
func isAdoptable(d *draft.Draft, route *ledger.Route) bool {
	for backend := range rules.Backends(d.Ingress()) {
		if backend.Service.Name == route.Key.Name() && (backend.Action() == "" || backend.Path == nil) {
			return false
		}
	}
	if d.Ledger.Route(route.Key) != nil {
		// The record has been reverted to one from before the route got this target.
		action, _ := forward.Parse(string(route.Key), d.ActionText(route.Key))
		return len(action.Groups) == 1 && action.HasOnAnyPort(route.Target)
	}
	hasOnlyTransforms := d.ActionText(route.Key) == "" && d.Annotation(route.Key.Conditions()) == "" && isUnowned(d, route.Key)
	return hasOnlyTransforms || IsUnrecorded(d, route.Key, []forward.Backend{route.Target})
}

// CheckReachesNone says why requests may still reach one of the targets through an
// action that the user has put under a route's name. It returns nil if none can.
func CheckReachesNone(d *draft.Draft, key rules.ActionKey, targets []forward.Backend) error {
	if d.OtherOwner(key) != "" || d.ActionText(key) == "" || !rules.RoutesTo(d.Ingress(), key.Name()) {
		return nil
	}
	action, err := forward.Parse(string(key), d.ActionText(key))
	if errors.Is(err, forward.ErrNotForward) {
		return nil
	}
	if err != nil {
		return err
	}
	for _, group := range action.Groups {
		if group.TakesTraffic() && slices.ContainsFunc(targets, group.SameIgnoringPort) {
			return fault.Invalid(key.Path(),
				"someone has edited the header route %q, so it stays, and it still sends requests to %s; delete it and its paths", key.Name(), group.Label())
		}
	}
	return nil
}
