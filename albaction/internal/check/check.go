// Package check finds what the load balancer controller or AWS would refuse or
// silently ignore in an Ingress.
package check

import (
	"slices"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/noclobber/noclobber"
	"github.com/noclobber/noclobber/albaction/internal/argo"
	"github.com/noclobber/noclobber/albaction/internal/ledger"
	"github.com/noclobber/noclobber/albaction/internal/rules"
	"github.com/noclobber/noclobber/albaction/internal/services"
	"github.com/noclobber/noclobber/internal/fault"
	"github.com/noclobber/noclobber/internal/finding"
	"github.com/noclobber/noclobber/internal/sizelimit"
)

// Ingress returns the sorted findings of one Ingress.
func Ingress(ing *networkingv1.Ingress, known services.Index) []noclobber.Finding {
	c := checker{ing: ing, services: known, backends: map[string][]rules.Backend{}}
	c.findings.Object = fault.Object("Ingress", ing.Namespace, ing.Name)
	err := sizelimit.Check(ing.Annotations)
	if err != nil {
		c.findings.AddErrors(CodeTooLarge, err)
		return c.findings.Sorted()
	}
	c.ledger, err = ledger.Read(ing.Annotations)
	c.findings.AddErrors(CodeUnreadableRecord, err, argo.Read(ing.Annotations).Err)

	for backend := range rules.Backends(ing) {
		c.backends[backend.Service.Name] = append(c.backends[backend.Service.Name], backend)
	}
	actions := c.checkAnnotations()
	for backend := range rules.Backends(ing) {
		if backend.Action() != "" && !actions.Has(backend.Action()) {
			c.findings.Add(CodeMissingAction, backend.Field(), "there is no annotation actions.%s, so requests get a 503; add it", backend.Action())
		}
	}
	return c.findings.Sorted()
}

type checker struct {
	ing      *networkingv1.Ingress
	services services.Index
	ledger   ledger.Ledger
	backends map[string][]rules.Backend // by the name of the Service or action
	findings finding.List
}

// checkAnnotations checks the actions and conditions, and returns the names of the actions.
func (c *checker) checkAnnotations() sets.Set[string] {
	actions := sets.New[string]()
	prefixes := c.prefixesInUse()
	for annotation := range c.ing.Annotations {
		key := rules.ActionKey(annotation)
		prefix, name, isConditions := strings.Cut(annotation, rules.ConditionsInfix)
		if key.IsValid() && prefixes.Has(key.Prefix()) {
			actions.Insert(key.Name())
			c.checkAction(key)
		} else if isConditions && prefixes.Has(prefix) {
			c.checkConditions(annotation, name)
		}
	}
	return actions
}

// prefixesInUse are the default prefix and any other under which an action is routed to or owned.
func (c *checker) prefixesInUse() sets.Set[string] {
	prefixes := sets.New(rules.DefaultPrefix)
	for annotation := range c.ing.Annotations {
		key := rules.ActionKey(annotation)
		if key.IsValid() && (c.isRouted(key.Name()) || c.ledger.OwnerOf(key) != "") {
			prefixes.Insert(key.Prefix())
		}
	}
	return prefixes
}

func (c *checker) isRouted(action string) bool {
	return slices.ContainsFunc(c.backends[action], func(backend rules.Backend) bool { return backend.Action() != "" })
}
