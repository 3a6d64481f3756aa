// Package routes writes, refreshes and removes an owner's header routes in a draft.
package routes

import (
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/noclobber/noclobber/albaction/internal/argo"
	"github.com/noclobber/noclobber/albaction/internal/conditions"
	"github.com/noclobber/noclobber/albaction/internal/draft"
	"github.com/noclobber/noclobber/albaction/internal/forward"
	"github.com/noclobber/noclobber/albaction/internal/ledger"
	"github.com/noclobber/noclobber/albaction/internal/rules"
	"github.com/noclobber/noclobber/internal/fault"
	"github.com/noclobber/noclobber/internal/owner"
)

// Options say how a route fits among the owner's others.
type Options struct {
	// Order names the owner's routes by precedence.
	Order []string
	// Adopt lets the route take over what is left of one whose record is lost.
	Adopt bool
}

// Set creates or updates a route. Its Target may leave out the port.
func Set(d *draft.Draft, route ledger.Route, options Options) error {
	err := fault.Join(checkName(d, &route, options.Adopt), checkBase(d, route.BaseKey()))
	if err != nil {
		return err
	}
	var writtenHeaders map[string][]string
	old := d.Ledger.Route(route.Key)
	if old != nil {
		writtenHeaders = old.Headers
		route.TransformsHash = old.TransformsHash
	} else if conditions.Contains(d.Annotation(route.Key.Conditions()), conditions.ForHeaders(route.Headers)) {
		// An adopted route has these very headers, so any that follow them are the user's.
		writtenHeaders = route.Headers
	}

	b := readBase(d, route.BaseKey())
	portErr := b.fillPort(&route)
	conditionsText, err := b.admit(&route, writtenHeaders)
	err = fault.Join(portErr, err)
	if err != nil {
		return err
	}
	err = writeAction(d, &route)
	if err != nil {
		return err
	}

	d.SetAnnotation(route.Key.Conditions(), conditionsText)
	d.Ledger.PutRoute(route)
	d.Ledger.OrderRoutes(d.Owner.Name, options.Order)
	RefreshAll(d)
	return nil
}

// checkName refuses a name that the user or another owner uses.
func checkName(d *draft.Draft, route *ledger.Route, adopt bool) error {
	key := route.Key
	err := d.CheckOwnership(key)
	if err != nil {
		return err
	}
	usedAt := foreignUse(d, key)
	if usedAt != nil && (!adopt || !isAdoptable(d, route)) {
		return owner.NotOwned(owner.Nobody, usedAt,
			"the name %q is in use, and not by a header route of this owner; give the route another name", key.Name())
	}
	return nil
}

// foreignUse returns a field where something other than the owner's route has the name, or nil.
func foreignUse(d *draft.Draft, key rules.ActionKey) *field.Path {
	if d.IsRoute(key) {
		if userTookOver(d, key) {
			return key.Path()
		}
		return nil
	}
	if d.Ledger.Action(key) != nil {
		return key.Path()
	}
	for _, annotation := range []string{string(key), key.Conditions(), key.Transforms()} {
		_, exists := d.Ingress().Annotations[annotation]
		if exists {
			return fault.Annotation(annotation)
		}
	}
	backend, found := rules.FindName(d.Ingress(), key.Name())
	if found {
		return backend.Field()
	}
	return nil
}

// userTookOver reports whether a user has put an action of their own under the
// name of a route that our record or argo-rollouts' record lists.
func userTookOver(d *draft.Draft, key rules.ActionKey) bool {
	if d.ActionText(key) == "" {
		return false
	}
	action, err := forward.Parse(string(key), d.ActionText(key))
	if err != nil {
		return true
	}
	recorded := d.Ledger.Route(key)
	if recorded == nil {
		return !argo.Wrote(&action)
	}
	return len(action.Groups) != 1 || !action.HasOnAnyPort(recorded.Target)
}

func checkBase(d *draft.Draft, base rules.ActionKey) error {
	if d.IsRoute(base) {
		return field.Invalid(field.NewPath("base"), base.Name(), "it is a header route; name the action that it narrows")
	}
	backend, found := rules.FindAction(d.Ingress(), base.Name())
	if !found {
		return rules.NotRoutedError(d.Ingress(), base.Name())
	}
	if backend.Path == nil {
		return fault.Invalid(backend.Field(),
			"the action %q is only the default backend, so there is no path to narrow; add a rule for it", base.Name())
	}
	return nil
}

// routeWeight is the weight that argo-rollouts gives the only group of a route.
const routeWeight = 100

func writeAction(d *draft.Draft, route *ledger.Route) error {
	action, err := forward.Open(string(route.Key), d.ActionText(route.Key))
	if err != nil {
		return err
	}
	edit := forward.Edit{Set: []forward.Target{{Backend: route.Target, Weight: routeWeight}}, Stickiness: route.Stickiness}
	for _, group := range action.Groups {
		if group.Backend != route.Target {
			edit.Remove = append(edit.Remove, group.Backend)
		}
	}
	if route.Stickiness == nil && action.Sticky.Enabled {
		edit.Stickiness = &forward.Stickiness{}
	}

	text, err := action.Apply(edit)
	if err != nil {
		return err
	}
	d.SetAnnotation(string(route.Key), text)
	return nil
}
