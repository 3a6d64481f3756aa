package albaction

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/noclobber/noclobber/internal/fault"
	"github.com/noclobber/noclobber/internal/owner"
	"github.com/noclobber/noclobber/internal/ownership"
)

// HeaderRoute sends the requests of an action that carry some headers to one target.
type HeaderRoute struct {
	// Name becomes an action's name: a DNS label of at most 52 characters.
	Name string
	// Base is the action whose hosts, paths and conditions the route narrows.
	Base string
	// Headers must all match, each with any of its one to three values.
	// In a value, * and ? are wildcards.
	Headers map[string][]string
	// Target gets all matching requests; its Weight is ignored. A Port that is
	// left out is taken from Base.
	Target     Target
	Stickiness *Stickiness
}

// SetHeaderRoute creates or updates a route. The route copies each path of Base,
// with its conditions and transforms, and goes ahead of it. order names the
// owner's routes by precedence; routes that it omits come last.
//
// It refuses a name that the user or another owner uses, a rule past AWS's
// limits, and a Base that has no path.
func (o Owner) SetHeaderRoute(ing *Ingress, r HeaderRoute, order []string) (updated *Ingress, changed bool, err error) {
	key, base := o.key(r.Name), o.key(r.Base)
	d, err := o.open(ing, false, r.validate(key))
	if err != nil {
		return nil, false, err
	}
	if err := fault.Join(d.checkRouteName(key), d.checkBase(base)); err != nil {
		return d.finish(err)
	}

	target, portErr := d.routeTarget(r.Target.normal(), key, base)
	next := route{Base: r.Base, Headers: r.Headers, Key: key, Owner: o.Name, Target: hold(target)}
	if r.Stickiness != nil {
		stored := store(*r.Stickiness)
		next.Stickiness = &stored
	}
	_, err = d.conditionsFor(&next)
	if err := fault.Join(portErr, err); err != nil {
		return d.finish(err)
	}
	if err := d.writeRouteAction(&next); err != nil {
		return d.finish(err)
	}

	d.recordRoute(next, order)
	var bases []actionKey
	for _, rt := range d.ledger.Routes {
		if rt.Owner == o.Name && !slices.Contains(bases, rt.baseKey()) {
			bases = append(bases, rt.baseKey())
		}
	}
	for _, base := range bases {
		d.refreshRoutes(base)
	}
	if o.ArgoRecord {
		err = d.recordForArgo()
	}
	return d.finish(err)
}

func (r *HeaderRoute) validate(key actionKey) []error {
	errs := slices.Concat(validateHeaders(r.Headers), r.Target.validate(argument{"target", whole}), r.Stickiness.validate())
	const maxName = validation.DNS1035LabelMaxLength - len("conditions.")
	if len(r.Name) > maxName || len(validation.IsDNS1035Label(r.Name)) > 0 {
		errs = append(errs, field.Invalid(field.NewPath("name"), r.Name,
			"use at most 52 lower-case letters, digits and dashes, beginning with a letter and not ending in a dash"))
	} else if err := ownership.CheckKey(key.conditions()); err != nil {
		errs = append(errs, err)
	}
	if r.Base == "" || r.Base == r.Name {
		errs = append(errs, field.Invalid(field.NewPath("base"), r.Base, "name the action to narrow, which is not the route itself"))
	}
	return errs
}

func (r *route) baseKey() actionKey { return actionKey(r.Key.prefix() + actionsInfix + r.Base) }

func (d *draft) isRoute(key actionKey) bool {
	return d.ledger.route(key) != nil || (d.ledger.claim(key) == nil && slices.Contains(d.argo().routeKeys(d.Name), key))
}

// stillOurs is false once a user has put an action of their own under the route's name.
func (d *draft) stillOurs(r *route) bool {
	if d.action(r.Key) == "" {
		return true
	}
	a, err := parseAction(string(r.Key), d.action(r.Key))
	switch {
	case err != nil:
		return false
	case r.Base == "":
		return a.inArgoForm()
	}
	return a.count == 1 && a.hasBackend(r.Target.target())
}

func (d *draft) checkRouteName(key actionKey) error {
	if err := d.checkOwnership(key); err != nil {
		return err
	}
	taken := func(path *field.Path) error {
		return owner.NotOwned(owner.Nobody, path, "the name %q is in use, and not by a header route of this owner; give the route another name", key.name())
	}
	if d.isRoute(key) {
		r := d.ledger.route(key)
		if r == nil {
			r = &route{Key: key}
		}
		if !d.stillOurs(r) {
			return taken(key.path())
		}
		return nil
	}
	for _, used := range []string{string(key), key.conditions(), key.transforms()} {
		if _, ok := d.ing.Annotations[used]; ok || d.ledger.claim(key) != nil {
			return taken(fault.Annotation(used))
		}
	}
	// Conditions apply to every backend of that name, whatever its port.
	for u := range uses(d.ing) {
		if u.backend.Service.Name == key.name() {
			return taken(u.field())
		}
	}
	return nil
}

func (d *draft) checkBase(base actionKey) error {
	if d.isRoute(base) {
		return field.Invalid(field.NewPath("base"), base.name(), "it is a header route; name the action that it narrows")
	}
	for u := range uses(d.ing) {
		switch {
		case actionOf(u.backend) != base.name():
		case u.path != nil:
			return nil
		default:
			return fault.Invalid(u.field(), "the action %q is only the default backend, so there is no path to narrow; add a rule for it", base.name())
		}
	}
	return notRouted(d.ing, []string{base.name()})
}

// routeTarget takes a missing port from the base, else from the route as it stands.
func (d *draft) routeTarget(t Target, key, base actionKey) (Target, error) {
	if !t.needsPort() {
		return t, nil
	}
	for _, from := range []actionKey{base, key} {
		if a, err := parseAction(string(from), d.action(from)); err == nil {
			if port, ok := a.portFor(t, nil, nil); ok {
				t.Port = port
				return t, nil
			}
		}
	}
	return t, source{key: string(base)}.noPort(t)
}
