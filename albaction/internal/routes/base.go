package routes

import (
	"slices"

	"github.com/noclobber/noclobber/albaction/internal/conditions"
	"github.com/noclobber/noclobber/albaction/internal/draft"
	"github.com/noclobber/noclobber/albaction/internal/ledger"
	"github.com/noclobber/noclobber/albaction/internal/rules"
	"github.com/noclobber/noclobber/internal/fault"
	"github.com/noclobber/noclobber/internal/sizelimit"
)

// A base is what the routes on one action inherit from it.
type base struct {
	key        rules.ActionKey
	paths      []rules.Backend
	conditions []conditions.Condition
	// err says why the conditions cannot be read.
	err error
}

func readBase(d *draft.Draft, key rules.ActionKey) *base {
	b := &base{key: key}
	b.conditions, b.err = conditions.Read(d.Ingress().Annotations, key.Conditions())
	for backend := range rules.Backends(d.Ingress()) {
		if backend.Path != nil && backend.Action() == key.Name() {
			b.paths = append(b.paths, backend)
		}
	}
	return b
}

// conditionsFor returns the text of the base's conditions followed by the
// route's headers. It is an error if AWS would refuse them on one of the paths.
func (b *base) conditionsFor(d *draft.Draft, route *ledger.Route) (string, error) {
	if b.err != nil {
		return "", b.err
	}
	headers := conditions.ForHeaders(route.Headers)
	all := slices.Concat(b.conditions, headers)
	var errs []error
	for _, path := range b.paths {
		for _, reason := range conditions.Refusals(d.Ingress(), b.key, all, path) {
			errs = append(errs, fault.Invalid(path.Field(), "with the headers of route %q, %s", route.Key.Name(), reason))
		}
	}

	text := conditions.Append(d.Annotation(b.key.Conditions()), headers)
	oldSize := len(d.Annotation(route.Key.Conditions())) + len(d.Annotation(route.Key.Transforms()))
	newSize := len(text) + len(d.Annotation(b.key.Transforms()))
	if newSize > oldSize {
		total := sizelimit.Size(d.Ingress().Annotations) + newSize - oldSize
		if total > sizelimit.MaxBytes {
			errs = append(errs, sizelimit.TooLarge(fault.Annotation(route.Key.Conditions()), total))
		}
	}
	return text, fault.Join(errs...)
}
