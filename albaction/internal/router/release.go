package router

import (
	"slices"
	"strings"

	"github.com/noclobber/noclobber/albaction/internal/argo"
	"github.com/noclobber/noclobber/albaction/internal/draft"
	"github.com/noclobber/noclobber/albaction/internal/ledger"
	"github.com/noclobber/noclobber/albaction/internal/routes"
	"github.com/noclobber/noclobber/albaction/internal/weights"
	"github.com/noclobber/noclobber/internal/fault"
	"github.com/noclobber/noclobber/internal/jsonedit"
	"github.com/noclobber/noclobber/internal/routing"
)

// ReleaseAll ends all control of the draft's owner. An action that cannot be
// handed back stays in the records, and is an error.
func ReleaseAll(d *draft.Draft) error {
	routes.Remove(d, routes.Named())
	var errs []error
	for _, entry := range weights.EntriesOf(d) {
		errs = append(errs, weights.Release(d, &entry))
	}
	err := fault.Join(errs...)
	if err == nil {
		d.Argo().RemoveOwner(d.Owner.Name)
	}
	return err
}

// Release is albaction.Router.Release.
func (r *Router) Release(live []*ingress) Changes {
	inOurRecord := r.inRecord()
	quotedName := jsonedit.Encode(r.Owner.Name)
	inAnyRecord := func(ing *ingress) bool {
		return inOurRecord(ing) || strings.Contains(ing.Annotations[argo.Key], quotedName) || strings.Contains(ing.Annotations[argo.OldKey], r.Owner.Name)
	}

	c := r.newCall(live, inAnyRecord, false)
	c.begin(routing.Retreat)
	for _, e := range c.edits {
		e.run(e.release)
	}
	return c.finishRetreat()
}

// noteSwappedRoles records which target the split makes stable, so that a release
// in the same call as a ping-pong swap does not give the traffic to the old pods.
func (e *edit) noteSwappedRoles(split *weights.Split) {
	for _, entry := range weights.EntriesFor(e.draft, split) {
		if e.draft.Ledger.Action(entry.Key) != nil {
			e.draft.Ledger.PutAction(entry)
		}
	}
}

// release lets go of the whole Ingress.
func (e *edit) release() {
	if e.recordErr != nil {
		e.fail(e.recordErr)
		return
	}
	e.fail(e.draft.CheckArgoForRemoval())
	e.removeRoutes(routes.Named())
	err := ReleaseAll(e.draft)
	if err != nil {
		// The entries that are left are those that could not be handed back.
		for _, entry := range weights.EntriesOf(e.draft) {
			e.releaseAction(&entry)
		}
	}
	e.released = !slices.Contains(e.draft.Ledger.Owners(), e.Owner.Name)
}

// releaseAction hands one action back. If it cannot, it still takes the
// canaries' traffic back. That fault stops no raise, which is about other actions.
func (e *edit) releaseAction(entry *ledger.Action) {
	err := weights.Release(e.draft, entry)
	if err == nil {
		return
	}
	lowerErr := weights.Lower(e.draft, entry.Key, weights.ByRecord(entry, &weights.Split{}))
	e.draft.Findings.AddErrors(routing.CodeNotApplied, err, lowerErr)
}
