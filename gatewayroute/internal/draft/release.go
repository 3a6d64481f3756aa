package draft

import (
	"errors"
	"slices"

	"github.com/noclobber/noclobber/gatewayroute/internal/spec"
	"github.com/noclobber/noclobber/internal/split"
)

// Release ends the editor's hold on the route. The traffic goes to the recorded
// stable backend, or to promoted if the record lists that as a canary. promoted
// may be the zero Backend.
func (d *Draft) Release(promoted spec.Backend) error { return d.release(d.editor.Owner, promoted) }

func (d *Draft) release(name string, promoted spec.Backend) error {
	d.removeHeaderRoutes(name, nil)
	var errs []error
	for _, r := range d.rules {
		errs = append(errs, d.handBack(r, name, promoted))
	}
	d.recordClaims(name)
	return errors.Join(errs...)
}

// handBack ends an owner's claim on one rule, if it has one.
func (d *Draft) handBack(r *rule, name string, promoted spec.Backend) error {
	held := r.claim(name)
	r.setClaim(name, nil)
	if held == nil {
		return nil
	}
	claim := *held
	claim.Others = slices.Clone(held.Others)
	heir := claim.Find(promoted)
	if heir != nil {
		claim.Stable, *heir = *heir, claim.Stable
	}
	if !r.othersHaveWeight(&claim) && !claim.Moved {
		return nil
	}

	s := splitOf(&claim)
	sum := s.weightIn(r, nil)
	if sum < r.TotalWeight() {
		// The user's own backends take traffic, and keep their share of it.
		claim.Total = int32(min(sum, spec.MaxWeight))
	}
	edit := split.HandBack(r.groups(), *policyClaim(&claim), limits)
	c := choice{rule: r, view: &view{claim: &claim, split: s}}
	_, err := d.apply(r, edit, &claim, c.filtersToCopy())
	return err
}
