package albaction

import (
	"github.com/noclobber/noclobber/albaction/internal/draft"
	"github.com/noclobber/noclobber/albaction/internal/router"
	"github.com/noclobber/noclobber/internal/fault"
)

// Release ends an owner's control of an Ingress. It gives the owner's whole
// weight to the stable target, restores stickiness, and removes the owner's
// header routes, its other added groups and its entries in noclobber's record
// and argo-rollouts' two. It keeps the action.
//
// An action that sent all traffic to stable, or to a placeholder, comes back as
// the user wrote it. The user's own groups get the share that the user last gave
// them. A stable target that the user has removed, after sending all traffic
// elsewhere, is not put back.
//
// Release needs only the name, since it runs after the owner has been deleted.
func Release(ing *Ingress, owner string) (updated *Ingress, changed bool, err error) {
	return Owner{Name: owner}.edit(ing, ingressEdit{apply: func(d *draft.Draft) error {
		argoErr := d.CheckArgoForRemoval()
		return fault.Join(argoErr, router.ReleaseAll(d))
	}})
}
