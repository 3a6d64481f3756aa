package nginx

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/noclobber/noclobber/internal/fault"
	"github.com/noclobber/noclobber/internal/owner"
)

// An inventory holds Ingresses of one namespace, and knows which of their names an owner needs.
type inventory struct {
	owner     metav1.OwnerReference
	namespace string
	byName    map[string]*Ingress
	// isNeeded has the names of the stable Ingresses and of their canaries.
	isNeeded map[string]bool
}

// A pair is the name of a stable Ingress and the name of its canary.
type pair struct{ stable, canary string }

func newInventory(ref metav1.OwnerReference, ingresses []*Ingress) *inventory {
	inv := &inventory{
		owner:    ref,
		byName:   make(map[string]*Ingress, len(ingresses)),
		isNeeded: map[string]bool{},
	}
	for _, ing := range ingresses {
		if ing != nil {
			inv.byName[ing.Name] = ing
			inv.namespace = ing.Namespace
		}
	}
	return inv
}

// checkOneNamespace refuses Ingresses of several namespaces, since a name could then mean any of them.
func checkOneNamespace(live []*Ingress) error {
	var first *Ingress
	for i, ing := range live {
		if ing == nil {
			continue
		}
		if first == nil {
			first = ing
		}
		if ing.Namespace != first.Namespace {
			return field.Invalid(field.NewPath("live").Index(i).Child("metadata", "namespace"), ing.Namespace,
				"pass only the Ingresses of the owner's namespace")
		}
	}
	return nil
}

// pairUp finds the name of each stable Ingress's canary, and marks both names
// as needed. A stable Ingress that causes an error has no pair.
func (inv *inventory) pairUp(stables []string) ([]pair, error) {
	var errs []error
	isRepeat := make([]bool, len(stables))
	for i, stable := range stables {
		isRepeat[i] = inv.isNeeded[stable]
		inv.isNeeded[stable] = true
	}

	pairs := make([]pair, 0, len(stables))
	for i, stable := range stables {
		if isRepeat[i] {
			repeat := field.Duplicate(field.NewPath("stables").Index(i), stable)
			repeat.Detail = "list each Ingress once"
			errs = append(errs, repeat)
			continue
		}
		canary := Name(inv.owner.Name, stable)
		if inv.isNeeded[canary] {
			errs = append(errs, field.Invalid(field.NewPath("stables").Index(i), stable,
				"the name of its canary collides with the stable Ingress "+canary+"; rename one of them"))
			continue
		}
		inv.isNeeded[canary] = true
		pairs = append(pairs, pair{stable: stable, canary: canary})
	}

	for i := range pairs {
		inv.adoptArgoName(&pairs[i])
	}
	return pairs, fault.Join(errs...)
}

// adoptArgoName gives a pair without a canary the one that argo-rollouts made
// under a shortened name. If several pairs share that name, the first gets it.
func (inv *inventory) adoptArgoName(p *pair) {
	if inv.byName[p.canary] != nil {
		return
	}
	name := argoName(inv.owner.Name, p.stable)
	canary := inv.byName[name]
	if canary != nil && !inv.isNeeded[name] && isOwnedBy(canary, inv.owner.UID) {
		inv.isNeeded[name] = true
		p.canary = name
	}
}

func sortByName(ingresses []*Ingress) {
	slices.SortFunc(ingresses, func(a, b *Ingress) int { return strings.Compare(a.Name, b.Name) })
}

func missingStable(p pair) error {
	missing := field.NotFound(field.NewPath("stables"), p.stable)
	missing.Detail = "create the Ingress, or stop naming it"
	return missing
}

// nameTaken is the refusal to change an Ingress that has the name of the pair's
// canary, and that the owner does not own.
func (inv *inventory) nameTaken(p pair) error {
	return owner.NotOwned(ownerName(inv.byName[p.canary]), field.NewPath("metadata", "ownerReferences"),
		"the canary of %q needs this name, but %q does not own the Ingress; delete or rename it", p.stable, inv.owner.Name)
}
