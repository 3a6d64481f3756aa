package albaction

import (
	"slices"

	"github.com/noclobber/noclobber/internal/fault"
	"github.com/noclobber/noclobber/internal/sizelimit"
)

func (d *draft) writeRouteAction(r *route) error {
	a, err := openAction(string(r.Key), d.action(r.Key))
	if err != nil {
		return err
	}
	target := r.Target.target().withWeight(defaultTotal)
	var remove []Target
	for _, g := range a.groups() {
		if !g.is(target) {
			remove = append(remove, g.Target)
		}
	}
	stickiness := r.stickiness()
	if stickiness == nil && a.sticky.Enabled {
		stickiness = &Stickiness{}
	}
	text, err := a.edit([]Target{target}, remove, stickiness)
	if err == nil {
		d.set(string(r.Key), text)
	}
	return err
}

func (d *draft) recordRoute(next route, order []string) {
	if old := d.ledger.route(next.Key); old != nil {
		*old = next
	} else {
		d.ledger.Routes = append(d.ledger.Routes, next)
	}
	rank := func(r route) int {
		if i := slices.Index(order, r.Key.name()); i >= 0 && r.Owner == d.Name {
			return i
		}
		return len(order)
	}
	slices.SortStableFunc(d.ledger.Routes, func(a, b route) int { return rank(a) - rank(b) })
	d.ledgerChanged = true
}

// conditionsFor returns the base's conditions and the route's, if AWS would
// accept them on each of the base's paths.
func (d *draft) conditionsFor(r *route) (string, error) {
	base, annotations := r.baseKey(), d.ing.Annotations
	inherited, err := readConditions(annotations, base.conditions())
	if err != nil {
		return "", err
	}
	own := headerConditions(r.Headers)
	l := loadOf(append(inherited, own...))
	var errs []error
	for u := range uses(d.ing) {
		if u.path != nil && actionOf(u.backend) == r.Base {
			if excess := l.excessAt(u); excess != "" {
				errs = append(errs, fault.Invalid(u.field(), "with the headers of route %q, %s", r.Key.name(), excess))
			}
		}
	}
	text := appendConditions(annotations[base.conditions()], own)
	growth := len(text) + len(annotations[base.transforms()]) - len(annotations[r.Key.conditions()]) - len(annotations[r.Key.transforms()])
	if growth > 0 && sizelimit.Size(annotations)+growth > sizelimit.MaxBytes {
		errs = append(errs, sizelimit.TooLarge(fault.Annotation(r.Key.conditions()), sizelimit.Size(annotations)+growth))
	}
	return text, fault.Join(errs...)
}

// refreshRoutes derives the owner's routes on base again. It cannot fail, so
// that it never stops an abort: a route that AWS would now refuse, or that would
// be wider than its base, loses its paths until the base is mended.
func (d *draft) refreshRoutes(base actionKey) {
	var all, live []string
	for _, r := range slices.Clone(d.ledger.Routes) {
		if r.Owner != d.Name || r.baseKey() != base {
			continue
		}
		if !d.stillOurs(&r) {
			d.removeRoute(&r)
			continue
		}
		all = append(all, r.Key.name())
		conditions, err := d.conditionsFor(&r)
		if err == nil && d.action(r.Key) == "" {
			err = d.writeRouteAction(&r)
		}
		if err == nil {
			d.set(r.Key.conditions(), conditions)
			d.set(r.Key.transforms(), d.ing.Annotations[base.transforms()])
			live = append(live, r.Key.name())
		}
	}
	if len(all) > 0 {
		d.placeRoutes(base.name(), all, live)
	}
}
