package albaction

import (
	"slices"

	"github.com/noclobber/noclobber/internal/fault"
	"github.com/noclobber/noclobber/internal/owner"
	"github.com/noclobber/noclobber/internal/sizelimit"
)

// A draft is one owner's edit of an Ingress, which it copies on the first write.
type draft struct {
	Owner
	original, ing *Ingress
	overwrite     bool

	ledger        ledger
	ledgerChanged bool
	argoRecords   *argoRecords // read on first use
}

// open joins the faults of the Ingress with invalid, those of the arguments.
func (o Owner) open(ing *Ingress, overwrite bool, invalid []error) (draft, error) {
	if err := owner.CheckName("owner", o.Name); err != nil {
		invalid = append(invalid, err)
	}
	if ing == nil {
		return draft{}, fault.Join(append(invalid, errNilIngress())...)
	}
	if err := sizelimit.Check(ing.Annotations); err != nil {
		return draft{}, in(ing, append(invalid, err)...)
	}
	d := draft{Owner: o, original: ing, ing: ing, overwrite: overwrite}
	var err error
	if d.ledger, err = readLedger(ing.Annotations); err != nil {
		switch {
		case !overwrite:
			invalid = append(invalid, err)
		case mentionsOthers(ing.Annotations[recordKey], o.Name, "actions.#.owner", "routes.#.owner"):
			invalid = append(invalid, err, notOverwritten(recordKey))
		default:
			d.ledgerChanged = true
		}
	}
	return d, in(ing, invalid...)
}

func (d *draft) argo() *argoRecords {
	if d.argoRecords == nil {
		d.argoRecords = readArgo(d.ing.Annotations)
	}
	return d.argoRecords
}

func (d *draft) writable() *Ingress {
	if d.ing == d.original {
		d.ing = d.original.DeepCopy()
	}
	return d.ing
}

func (d *draft) action(key actionKey) string { return d.ing.Annotations[string(key)] }

// set writes an annotation, or deletes it if value is empty.
func (d *draft) set(key, value string) {
	old, exists := d.ing.Annotations[key]
	switch {
	case value == "" && exists:
		delete(d.writable().Annotations, key)
	case value != old:
		ing := d.writable()
		if ing.Annotations == nil {
			ing.Annotations = map[string]string{}
		}
		ing.Annotations[key] = value
	}
}

// checkOwnership lets our record decide, and argo-rollouts' where ours is silent.
func (d *draft) checkOwnership(key actionKey) error {
	other := d.ledger.ownerOf(key)
	if other == "" {
		if err := d.checkArgoReadable(); err != nil {
			return err
		}
		if argo := d.argo(); !slices.Contains(argo.keys[d.Name], string(key)) {
			other = argo.rival(d.Name, string(key))
		}
	}
	if other == "" || other == d.Name {
		return nil
	}
	return owner.NotOwned(other, key.path(), "it belongs to owner %q; use another action, or Release that owner", other)
}

// checkArgoReadable lets Overwrite pass a broken record that names no one else.
func (d *draft) checkArgoReadable() error {
	switch err := d.argo().err; {
	case err == nil || !d.overwrite:
		return err
	case mentionsOthers(d.ing.Annotations[argoKey], d.Name, "@keys"):
		return fault.Join(err, notOverwritten(argoKey))
	}
	return nil
}

func notOverwritten(key string) error {
	return owner.NotOwned(owner.Nobody, fault.Annotation(key), "the record names another owner, so Overwrite leaves it; restore or remove it")
}

// checkArgoForRemoval lets an unreadable record of argo-rollouts stop a
// clean-up only if ours has nothing to go by.
func (d *draft) checkArgoForRemoval() error {
	if slices.Contains(d.ledger.owners(), d.Name) {
		return nil
	}
	return d.argo().err
}

// recordForArgo lists the owner's keys as stock argo-rollouts would.
func (d *draft) recordForArgo() error {
	if err := d.checkArgoReadable(); err != nil {
		return err
	}
	argo := d.argo()
	for _, c := range d.ledger.Actions {
		if c.Owner == d.Name {
			argo.add(d.Name, string(c.Key))
		}
	}
	for _, r := range d.ledger.Routes {
		if r.Owner == d.Name {
			argo.add(d.Name, string(r.Key))
			argo.add(d.Name, r.Key.conditions())
		}
	}
	return nil
}

// finish saves the records and gives the results of the public call.
func (d *draft) finish(errs ...error) (*Ingress, bool, error) {
	if err := in(d.original, errs...); err != nil {
		return nil, false, err
	}
	if d.ledgerChanged {
		d.set(recordKey, d.ledger.encode())
	}
	if d.argoRecords != nil {
		d.argoRecords.save(d)
	}
	if d.ing == d.original {
		return d.original, false, nil
	}
	if err := sizelimit.Check(d.ing.Annotations); err != nil {
		return nil, false, in(d.original, err)
	}
	return d.ing, true, nil
}
