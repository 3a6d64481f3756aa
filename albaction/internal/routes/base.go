package routes

import (
	"slices"
	"strings"

	"github.com/noclobber/noclobber/albaction/internal/conditions"
	"github.com/noclobber/noclobber/albaction/internal/draft"
	"github.com/noclobber/noclobber/albaction/internal/forward"
	"github.com/noclobber/noclobber/albaction/internal/ledger"
	"github.com/noclobber/noclobber/albaction/internal/rules"
	"github.com/noclobber/noclobber/internal/fault"
	"github.com/noclobber/noclobber/internal/sizelimit"
)

// A base is what the routes on one action inherit from it.
type base struct {
	draft *draft.Draft
	key   rules.ActionKey
	// action has no groups if it is not a readable forward.
	action     forward.Action
	paths      []rules.Backend
	conditions []conditions.Condition
	// conditionsErr says why the conditions cannot be read.
	conditionsErr error
}

func readBase(d *draft.Draft, key rules.ActionKey) *base {
	b := &base{draft: d, key: key}
	b.action, _ = forward.Parse(string(key), d.ActionText(key))
	b.conditions, b.conditionsErr = conditions.Read(d.Ingress().Annotations, key.Conditions())
	for backend := range rules.Backends(d.Ingress()) {
		if backend.Path != nil && backend.Action() == key.Name() {
			b.paths = append(b.paths, backend)
		}
	}
	return b
}

// admit returns the text of a route's conditions: the base's, the route's
// headers, and what the user has added after those. It is an error if the route
// must not stand ahead of the base. writtenHeaders are those that the route's
// annotation has at present, or nil if they are not known.
func (b *base) admit(route *ledger.Route, writtenHeaders map[string][]string) (string, error) {
	if b.conditionsErr != nil {
		return "", b.conditionsErr
	}
	ing := b.draft.Ingress()
	headers := conditions.ForHeaders(route.Headers)
	added, addedTexts := conditions.AfterHeaders(ing.Annotations, route.Key.Conditions(), isAmong(writtenHeaders), b.conditions)
	text := conditions.Append(ing.Annotations[b.key.Conditions()], append(conditions.Encode(headers), addedTexts...))

	errs := []error{b.checkLogin(route), b.checkSize(route, text)}
	all := slices.Concat(b.conditions, headers, added)
	for _, path := range b.paths {
		for _, reason := range conditions.Refusals(ing, b.key, all, path) {
			errs = append(errs, fault.Invalid(path.Field(), "with the headers of route %q, %s", route.Key.Name(), reason))
		}
	}
	return text, fault.Join(errs...)
}

// isAmong tells whether a name is one of the headers. With no headers, every name is.
func isAmong(headers map[string][]string) func(name string) bool {
	return func(name string) bool {
		for header := range headers {
			if strings.EqualFold(header, name) {
				return true
			}
		}
		return len(headers) == 0
	}
}

// checkLogin refuses a route that lets a request skip the base's login. A route
// is a lone group, so it has the login of its own Service and not the base's.
func (b *base) checkLogin(route *ledger.Route) error {
	d := b.draft
	ofBase := d.Services.LoginOf(d.Ingress(), b.key.Prefix(), b.action.Backends())
	ofRoute := d.Services.LoginOf(d.Ingress(), b.key.Prefix(), []forward.Backend{route.Target})
	if ofRoute.Keeps(ofBase) {
		return nil
	}
	return fault.Invalid(route.Key.Path(), "requests with the headers of route %q would skip the login of action %q; "+
		"give %s the same auth annotations, or keep them on the Ingress alone", route.Key.Name(), b.key.Name(), route.Target.Label())
}

func (b *base) checkSize(route *ledger.Route, conditionsText string) error {
	annotations := b.draft.Ingress().Annotations
	oldSize := len(annotations[route.Key.Conditions()]) + len(annotations[route.Key.Transforms()])
	newSize := len(conditionsText) + len(annotations[b.key.Transforms()])
	if newSize <= oldSize {
		return nil
	}
	total := sizelimit.Size(annotations) + newSize - oldSize
	if total > sizelimit.MaxBytes {
		return sizelimit.TooLarge(fault.Annotation(route.Key.Conditions()), total)
	}
	return nil
}
