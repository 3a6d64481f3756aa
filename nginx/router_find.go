package nginx

import (
	"cmp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/noclobber/noclobber/internal/routing"
	"github.com/noclobber/noclobber/nginx/internal/proxy"
)

// inOwnersNamespace returns the Ingresses of the namespace in which the owner has
// an Ingress. It returns nil if the owner has none.
func (c *call) inOwnersNamespace(live []*Ingress) []*Ingress {
	i := slices.IndexFunc(live, func(ing *Ingress) bool { return ing != nil && isOwnedBy(ing, c.Owner.UID) })
	if i < 0 {
		return nil
	}
	namespace := live[i].Namespace
	return slices.DeleteFunc(slices.Clone(live), func(ing *Ingress) bool {
		return ing == nil || ing.Namespace != namespace
	})
}

// findCanaries pairs the stable Ingresses with their canaries, and finds the owner's other canaries.
func (c *call) findCanaries(stables []string) {
	var uniqueStables []string
	seen := map[string]bool{}
	for _, name := range stables {
		if markSeen(seen, name) {
			uniqueStables = append(uniqueStables, name)
		}
	}
	// An Ingress with a canary's name matters even if someone else owns it.
	isCanaryName := map[string]bool{}
	for _, name := range uniqueStables {
		isCanaryName[Name(c.Owner.Name, name)] = true
	}

	c.stables = routing.Select(c.live, uniqueStables, func(ing *Ingress) bool {
		return isCanaryName[ing.Name] || c.owns(ing)
	})
	c.inventory = newInventory(c.Owner, slices.Concat(c.stables.Named, c.stables.Unnamed))
	c.pairs, c.pairErr = c.inventory.pairUp(uniqueStables)

	for _, ing := range c.stables.Named {
		if c.owns(ing) && looksLikeCanary(ing) {
			c.held = append(c.held, ing)
		}
	}
	for _, ing := range c.stables.Unnamed {
		if c.owns(ing) && (c.inventory.isNeeded[ing.Name] || looksLikeCanary(ing) || c.wasCanary(ing)) {
			c.held = append(c.held, ing)
		}
	}
}

// owns reports whether the Ingress is the owner's. An owner without a UID is
// matched by its name and kind, so that a retreat still finds its canaries.
func (c *call) owns(ing *Ingress) bool {
	if c.Owner.UID != "" {
		return isOwnedBy(ing, c.Owner.UID)
	}
	return slices.ContainsFunc(ing.OwnerReferences, func(ref metav1.OwnerReference) bool {
		isSameOwner := ref.Name == c.Owner.Name && ref.Kind == cmp.Or(c.Owner.Kind, ref.Kind)
		return isSameOwner && isOwnedBy(ing, ref.UID)
	})
}

// wasCanary recognizes a canary of the owner's from which someone removed the canary keys.
func (c *call) wasCanary(ing *Ingress) bool {
	rest, hasPrefix := strings.CutPrefix(ing.Name, c.Owner.Name+"-")
	return hasPrefix && strings.HasSuffix(rest, nameSuffix) && proxy.RoutesTo(ing, c.CanaryService)
}

// hasLostItsOwner reports whether an Ingress with the name of the owner's
// canary is that canary, although someone removed its owner reference.
func (c *call) hasLostItsOwner(ing *Ingress) bool {
	return len(ing.OwnerReferences) == 0 && looksLikeCanary(ing) && proxy.RoutesTo(ing, c.CanaryService)
}
