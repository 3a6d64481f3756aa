package nginx

import "github.com/noclobber/noclobber/internal/fault"

// Plan compares the owner's canaries with what [Build] gives. stables are the
// names of the stable Ingresses, and live are the Ingresses of their namespace.
// An update keeps other people's labels and annotations. A canary that
// argo-rollouts made is adopted under the name it has.
//
// Create and Update are in the order of stables, and Delete is sorted by name.
// Delete lists the owner's canaries of stables that are no longer named. Delete
// them: even at weight 0, an older canary overrides a newer one. With no
// stables, Plan needs only c.Owner and lists all of the owner's canaries.
//
// Errors come beside the changes of the other stables. A stable that is missing
// or broken is an error, and its canary stays as it is; see [SetWeight]. A canary
// name that someone else holds is annotations.ErrNotOwned. Plan gives no findings.
//
// A rollout controller should use a [Router], which can also abort on broken objects.
func Plan(stables []string, live []*Ingress, c Canary) (Changes, error) {
	err := c.requireUID()
	if err != nil {
		return Changes{}, fault.Join(err)
	}
	err = checkOneNamespace(live)
	if err != nil {
		return Changes{}, fault.Join(err)
	}

	inv := newInventory(c.Owner, live)
	pairs, pairErr := inv.pairUp(stables)
	changes := Changes{Delete: inv.canariesToDelete()}
	if len(stables) == 0 {
		return changes, nil
	}

	t, canaryErr := newTemplate(c)
	err = fault.In("canary of", inv.namespace, c.Owner.Name, canaryErr, t.keyFaults())
	if err != nil {
		return changes, fault.Join(pairErr, err)
	}
	errs := []error{pairErr}
	for _, p := range pairs {
		errs = append(errs, changes.planPair(t, inv, p))
	}
	return changes, fault.Join(errs...)
}

// planPair adds the write that one stable Ingress needs, if any.
func (c *Changes) planPair(t *template, inv *inventory, p pair) error {
	stable := inv.byName[p.stable]
	if stable == nil {
		return fault.In("Ingress", inv.namespace, p.stable, missingStable(p))
	}
	err := t.checkStable(stable)
	if err != nil {
		return inIngress(stable, err)
	}

	canary := inv.byName[p.canary]
	if canary == nil {
		created, err := t.create(stable)
		if err != nil {
			return err
		}
		c.Create = append(c.Create, created)
		return nil
	}
	if !isOwnedBy(canary, t.Owner.UID) {
		return inIngress(canary, inv.nameTaken(p))
	}
	// On a canary of the owner's own prefix, the keys of other prefixes are other people's.
	var obsolete []string
	if !t.prefix.IsCanary(canary) {
		obsolete = t.formerKeys(canary)
	}
	updated, err := t.update(stable, canary, obsolete)
	if err != nil {
		return err
	}
	if updated != canary {
		c.Update = append(c.Update, updated)
	}
	return nil
}

// canariesToDelete returns copies of the owner's canaries that no pair needs.
func (inv *inventory) canariesToDelete() []*Ingress {
	var canaries []*Ingress
	for name, ing := range inv.byName {
		if inv.isNeeded[name] || ing.DeletionTimestamp != nil {
			continue
		}
		if isOwnedBy(ing, inv.owner.UID) && looksLikeCanary(ing) {
			canaries = append(canaries, ing.DeepCopy())
		}
	}
	sortByName(canaries)
	return canaries
}
