package routes

import (
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/noclobber/noclobber/albaction/internal/draft"
	"github.com/noclobber/noclobber/albaction/internal/ledger"
	"github.com/noclobber/noclobber/albaction/internal/rules"
	"github.com/noclobber/noclobber/internal/finding"
)

// CodeSuspended is the code of the finding for a route that has lost its paths.
// Package albaction publishes it.
const CodeSuspended = "route-suspended"

// RefreshAll is [Refresh] for each base of the owner's routes.
func RefreshAll(d *draft.Draft) {
	refreshed := sets.New[rules.ActionKey]()
	for _, route := range d.Ledger.RoutesOf(d.Owner.Name) {
		base := route.BaseKey()
		if !refreshed.Has(base) {
			refreshed.Insert(base)
			Refresh(d, base)
		}
	}
}

// Refresh derives the owner's routes on one base action again. It cannot fail,
// so that it never stops an abort. A route that AWS would refuse, or that would
// be wider than its base or skip its login, loses its paths until the base is mended.
func Refresh(d *draft.Draft, baseKey rules.ActionKey) {
	placement := rules.Placement{Base: baseKey.Name()}
	var own []ledger.Route
	for _, route := range d.Ledger.Routes() {
		if route.Owner == d.Owner.Name && route.BaseKey() == baseKey {
			own = append(own, route)
		}
		// Owners that share a base go in the order of their names. Otherwise each
		// would move its routes past the other's on every reconcile.
		if route.Owner > d.Owner.Name && route.Base == baseKey.Name() {
			placement.Later = append(placement.Later, route.Key.Name())
		}
	}
	if len(own) == 0 {
		return
	}

	b := readBase(d, baseKey)
	replaced := sets.New[string]()
	for _, route := range own {
		if userTookOver(d, route.Key) {
			giveUp(d, &route)
			continue
		}
		replaced.Insert(route.Key.Name())
		err := derive(b, route)
		if err != nil {
			reportSuspended(d, route.Key, err)
			continue
		}
		placement.Routes = append(placement.Routes, route.Key.Name())
	}
	withoutOldPaths := rules.Without(replaced)
	d.RewritePaths(func(paths []rules.Path) []rules.Path { return placement.Insert(withoutOldPaths(paths)) })
}

// derive writes a route's annotations from its base and its entry.
func derive(b *base, recorded ledger.Route) error {
	d := b.draft
	route := recorded
	b.followPort(&route)
	conditions, err := b.admit(&route, route.Headers)
	if err != nil {
		return err
	}
	if d.ActionText(route.Key) == "" || route.Target != recorded.Target {
		err = writeAction(d, &route)
		if err != nil {
			return err
		}
	}
	d.SetAnnotation(route.Key.Conditions(), conditions)
	route.TransformsHash = copyTransforms(d, &route)

	if route.Target != recorded.Target || route.Port != recorded.Port || route.TransformsHash != recorded.TransformsHash {
		d.Ledger.PutRoute(route)
	}
	return nil
}

func reportSuspended(d *draft.Draft, key rules.ActionKey, err error) {
	for _, cause := range finding.FromErrors(CodeSuspended, "", err) {
		d.Findings.Add(CodeSuspended, key.Path(), "the header route %q has no paths until this is mended: %s", key.Name(), cause.Message)
	}
}
