package routes

import (
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/noclobber/noclobber/albaction/internal/draft"
	"github.com/noclobber/noclobber/albaction/internal/ledger"
	"github.com/noclobber/noclobber/albaction/internal/rules"
)

// Refresh derives the owner's routes on one base action again. It cannot fail,
// so that it never stops an abort. A route that AWS would refuse, or that would
// be wider than its base, loses its paths until the base is mended.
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
		err := derive(d, b, &route)
		if err == nil {
			placement.Routes = append(placement.Routes, route.Key.Name())
		}
	}
	withoutOldPaths := rules.Without(replaced)
	d.RewritePaths(func(paths []rules.Path) []rules.Path { return placement.Insert(withoutOldPaths(paths)) })
}

// derive writes a route's annotations from its base and its entry.
func derive(d *draft.Draft, b *base, route *ledger.Route) error {
	conditions, err := b.conditionsFor(d, route)
	if err != nil {
		return err
	}
	if d.ActionText(route.Key) == "" {
		err = writeAction(d, route)
		if err != nil {
			return err
		}
	}
	d.SetAnnotation(route.Key.Conditions(), conditions)
	d.SetAnnotation(route.Key.Transforms(), d.Annotation(b.key.Transforms()))
	return nil
}
