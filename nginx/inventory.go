package nginx

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/noclobber/noclobber/internal/fault"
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

func newInventory(owner metav1.OwnerReference, ingresses []*Ingress) *inventory {
	inv := &inventory{
		owner:    owner,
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

// isOwnedBy goes by the controller of the Ingress. If it has none, any owner counts.
func isOwnedBy(ing *Ingress, uid types.UID) bool {
	controller := metav1.GetControllerOfNoCopy(ing)
	if controller != nil {
		return controller.UID == uid
	}
	return slices.ContainsFunc(ing.OwnerReferences, func(ref metav1.OwnerReference) bool {
		return ref.UID == uid
	})
}

// looksLikeCanary tells an owner's canaries from its other Ingresses. It accepts
// any prefix, since a canary may date from before the owner changed its prefix.
func looksLikeCanary(ing *Ingress) bool {
	for key, value := range ing.Annotations {
		prefix, isFlag := strings.CutSuffix(key, "/"+nameCanary)
		if !isFlag || !isTrue(value) {
			continue
		}
		_, hasWeight := ing.Annotations[prefix+"/"+nameWeight]
		if hasWeight || strings.HasSuffix(ing.Name, nameSuffix) {
			return true
		}
	}
	return false
}

func sortByName(ingresses []*Ingress) {
	slices.SortFunc(ingresses, func(a, b *Ingress) int { return strings.Compare(a.Name, b.Name) })
}
