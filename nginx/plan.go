package nginx

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/noclobber/noclobber/internal/fault"
	"github.com/noclobber/noclobber/internal/owner"
)

// Changes are the writes that bring an owner's canaries up to date. Create and
// Update are in the order of the stable Ingresses, and Delete is sorted by name.
type Changes struct{ Create, Update, Delete []*Ingress }

// Plan compares the owner's canaries with what [Build] gives. stables are names,
// looked up in live, the Ingresses of one namespace. An update keeps other
// people's labels and annotations. A canary that argo-rollouts made is adopted
// under the name it has.
//
// Delete lists the owner's canaries of stables that are no longer named. Delete
// them: even at weight 0, an older canary overrides a newer one. With no
// stables, Plan needs only c.Owner and lists them all.
//
// Errors come beside the changes of the other stables. A stable that is missing
// or broken is an error, and its canary stays as it is; see [SetWeight]. A canary
// name that someone else holds is annotations.ErrNotOwned.
func Plan(stables []string, live []*Ingress, c Canary) (Changes, error) {
	if c.Owner.UID == "" {
		return Changes{}, fault.Join(field.Required(field.NewPath("owner", "uid"), "set it, since canaries are matched by their owner's UID"))
	}
	p := planner{owner: c.Owner, live: make(map[string]*Ingress, len(live)), inUse: map[string]bool{}}
	if err := p.index(live); err != nil {
		return Changes{}, fault.Join(err)
	}
	canaries := p.assign(stables)
	if len(stables) > 0 {
		t, err := c.template()
		p.errs = append(p.errs, fault.In("canary of", p.namespace, c.Owner.Name, err))
		for i, name := range stables {
			if err == nil && canaries[i] != "" {
				p.errs = append(p.errs, p.plan(&t, name, canaries[i]))
			}
		}
	}

	for name, ing := range p.live {
		if !p.inUse[name] && ownedBy(ing, c.Owner.UID) && looksLikeCanary(ing) && ing.DeletionTimestamp == nil {
			p.changes.Delete = append(p.changes.Delete, ing.DeepCopy())
		}
	}
	slices.SortFunc(p.changes.Delete, func(a, b *Ingress) int { return strings.Compare(a.Name, b.Name) })
	return p.changes, fault.Join(p.errs...)
}

type planner struct {
	owner     metav1.OwnerReference
	namespace string
	live      map[string]*Ingress
	inUse     map[string]bool // the names of the stables and their canaries
	changes   Changes
	errs      []error
}

func (p *planner) index(live []*Ingress) error {
	for i, ing := range live {
		if ing == nil {
			continue
		}
		if len(p.live) > 0 && ing.Namespace != p.namespace {
			return field.Invalid(field.NewPath("live").Index(i).Child("metadata", "namespace"), ing.Namespace,
				"pass only the Ingresses of the owner's namespace")
		}
		p.live[ing.Name], p.namespace = ing, ing.Namespace
	}
	return nil
}

// assign returns the name of each stable's canary, or "" after an error.
func (p *planner) assign(stables []string) []string {
	canaries := make([]string, len(stables))
	for i, name := range stables {
		if p.inUse[name] {
			repeat := field.Duplicate(field.NewPath("stables").Index(i), name)
			repeat.Detail = "list each Ingress once"
			p.errs = append(p.errs, repeat)
			continue
		}
		p.inUse[name], canaries[i] = true, Name(p.owner.Name, name)
	}
	for i, name := range canaries {
		if name != "" && p.inUse[name] {
			p.errs = append(p.errs, field.Invalid(field.NewPath("stables").Index(i), stables[i],
				"the name of its canary collides with the stable Ingress "+name+"; rename one of them"))
			canaries[i] = ""
		}
		p.inUse[name] = true
	}
	// argo-rollouts may have cut several names to one. The first to ask gets it.
	for i, name := range canaries {
		if name == "" || p.live[name] != nil {
			continue
		}
		if cut := argoName(p.owner.Name, stables[i]); !p.inUse[cut] && p.live[cut] != nil && ownedBy(p.live[cut], p.owner.UID) {
			p.inUse[cut], canaries[i] = true, cut
		}
	}
	return canaries
}

func (p *planner) plan(t *template, stableName, canaryName string) error {
	stable, live := p.live[stableName], p.live[canaryName]
	if stable == nil {
		missing := field.NotFound(field.NewPath("stables"), stableName)
		missing.Detail = "create the Ingress, or stop naming it"
		return fault.In("Ingress", p.namespace, stableName, missing)
	}
	if err := t.checkStable(stable); err != nil {
		return in(stable, err)
	}
	if live == nil {
		canary, err := t.create(stable)
		if err == nil {
			p.changes.Create = append(p.changes.Create, canary)
		}
		return err
	}
	if !ownedBy(live, p.owner.UID) {
		return in(live, owner.NotOwned(owner.Nobody, field.NewPath("metadata", "ownerReferences"),
			"the canary of %q needs this name, but %q does not own the Ingress; delete or rename it", stableName, p.owner.Name))
	}
	canary, err := t.update(stable, live)
	if canary != nil {
		p.changes.Update = append(p.changes.Update, canary)
	}
	return err
}

// ownedBy lets the controller decide, if the Ingress has one.
func ownedBy(ing *Ingress, uid types.UID) bool {
	if controller := metav1.GetControllerOfNoCopy(ing); controller != nil {
		return controller.UID == uid
	}
	return slices.ContainsFunc(ing.OwnerReferences, func(ref metav1.OwnerReference) bool { return ref.UID == uid })
}

// looksLikeCanary spares the owner's other Ingresses. It takes any prefix, since
// an orphan may date from before the prefix changed.
func looksLikeCanary(ing *Ingress) bool {
	for key, value := range ing.Annotations {
		if prefix, ok := strings.CutSuffix(key, "/canary"); ok && isTrue(value) {
			if _, weighted := ing.Annotations[prefix+"/canary-weight"]; weighted || strings.HasSuffix(ing.Name, nameSuffix) {
				return true
			}
		}
	}
	return false
}
