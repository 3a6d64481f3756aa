package nginx

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/noclobber/noclobber/internal/fault"
	"github.com/noclobber/noclobber/internal/finding"
	"github.com/noclobber/noclobber/internal/routing"
)

// A call is one call of a Router: what it found in the namespace, and what it has decided so far.
type call struct {
	*template
	// wanted is what the template's keys tell nginx.
	wanted policy

	namespace string
	live      []*Ingress
	services  []*corev1.Service
	stables   routing.Selection[*Ingress]
	// inventory has only the Ingresses that the call is about.
	inventory *inventory
	pairs     []pair
	// held are the owner's canaries, whether or not their stable Ingresses are named.
	held []*Ingress

	// identityErr says why the owner's canaries cannot be told from others for certain.
	identityErr error
	// canaryErr says why the Canary is invalid.
	canaryErr error
	// pairErr says which stable Ingresses have no pair.
	pairErr error

	report   routing.Report
	outcomes []outcome
}

// An outcome is what a call does with one canary.
type outcome struct {
	// before is nil for a canary that is to be created.
	before *Ingress
	// after is the canary as nginx will see it. It is before itself if that
	// needs no write, and nil if the canary will be gone.
	after   *Ingress
	deleted bool
}

func (r Router) newCall(live []*Ingress, weight int32) *call {
	canary := r.Canary
	canary.Weight = weight
	c := &call{live: live, services: r.Services}
	c.template, c.canaryErr = newTemplate(canary)
	c.wanted = c.prefix.readPolicy(c.keys)

	namespaceErr := checkOneNamespace(live)
	if namespaceErr != nil {
		c.live = c.inOwnersNamespace(live)
	}
	c.identityErr = fault.Join(namespaceErr, canary.requireUID())
	for _, ing := range c.live {
		if ing != nil {
			c.namespace = ing.Namespace
			break
		}
	}
	c.findCanaries(r.Stables)
	return c
}

// inOwnersNamespace returns the Ingresses of the namespace where the owner's UID is found, if it is.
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

func (c *call) findCanaries(stables []string) {
	var uniqueStables []string
	seen := map[string]bool{}
	for _, name := range stables {
		if isFirst(seen, name) {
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

// owns goes by the owner's UID. Without one it goes by the owner's name and
// kind, so that a retreat still finds its canaries.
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
	return hasPrefix && strings.HasSuffix(rest, nameSuffix) && routesTo(ing, c.CanaryService)
}

// canBuild is false if the call may only set the canary keys of the canaries that exist.
func (c *call) canBuild() bool { return c.identityErr == nil && c.canaryErr == nil }

// chooseDirection decides whether a call of SetWeight is a raise or a retreat.
func (c *call) chooseDirection() {
	// A total under 100 is invalid, but it still says which weight means all traffic.
	total := cmp.Or(max(c.WeightTotal, 0), defaultTotal)
	step := routing.Step{Others: routing.Share{Weight: int64(c.Weight), Total: int64(total)}}
	takesTrafficBack := c.wanted.weight == 0
	for _, present := range c.presentPolicies() {
		step.SeeOther(present.share(), c.wanted.share())
		takesTrafficBack = takesTrafficBack || present.outweighs(c.wanted)
	}
	c.report.Direction = step.Direction()
	// A changed prefix may be a typo, and that must not spoil a retreat.
	c.keepsFormerFlag = c.isRetreat() && takesTrafficBack
}

// presentPolicies returns what the canaries of the usable stable Ingresses have
// now. If there is no such Ingress, the owner's other canaries stand in.
func (c *call) presentPolicies() []policy {
	var policies []policy
	for _, p := range c.pairs {
		stable := c.inventory.byName[p.stable]
		if stable == nil || c.checkStable(stable) != nil {
			continue
		}
		canary := c.inventory.byName[p.canary]
		if canary != nil && c.owns(canary) {
			policies = append(policies, c.presentPolicy(canary))
		} else if canary == nil && c.canBuild() {
			// The canary that the call creates rises from 0.
			policies = append(policies, policy{total: defaultTotal})
		}
	}
	if len(policies) > 0 {
		return policies
	}
	for _, canary := range c.held {
		policies = append(policies, c.presentPolicy(canary))
	}
	return policies
}

func (c *call) presentPolicy(canary *Ingress) policy {
	return c.prefix.usedBy(canary).policyOf(canary)
}

func (c *call) isRetreat() bool { return c.report.Direction == routing.Retreat }

// ownerObject names the object of a fault that is in the Router, and not in an Ingress.
func (c *call) ownerObject() string { return fault.Object("canary of", c.namespace, c.Owner.Name) }

func (c *call) addErrors(code, object string, errs ...error) {
	c.report.Add(finding.FromErrors(code, object, errs...)...)
}

// failOrReport records a fault that stops a raise, and that does not keep a
// retreat from setting the weight.
func (c *call) failOrReport(code, object string, err error) {
	if c.isRetreat() {
		c.addErrors(code, object, err)
	} else {
		c.report.Fail(object, err)
	}
}
