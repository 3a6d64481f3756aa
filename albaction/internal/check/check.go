// Package check finds what the load balancer controller or AWS would refuse or
// silently ignore in an Ingress.
package check

import (
	networkingv1 "k8s.io/api/networking/v1"

	"github.com/noclobber/noclobber"
	"github.com/noclobber/noclobber/albaction/internal/argo"
	"github.com/noclobber/noclobber/albaction/internal/conditions"
	"github.com/noclobber/noclobber/albaction/internal/forward"
	"github.com/noclobber/noclobber/albaction/internal/ledger"
	"github.com/noclobber/noclobber/albaction/internal/rules"
	"github.com/noclobber/noclobber/albaction/internal/services"
	"github.com/noclobber/noclobber/internal/fault"
	"github.com/noclobber/noclobber/internal/finding"
	"github.com/noclobber/noclobber/internal/sizelimit"
)

// Ingress returns the sorted findings of one Ingress. Of another controller's
// Ingress it checks only the size and the ownership records.
func Ingress(ing *networkingv1.Ingress, known services.Index) []noclobber.Finding {
	c := checker{ing: ing, services: known}
	c.findings.Object = fault.Object("Ingress", ing.Namespace, ing.Name)
	err := sizelimit.Check(ing.Annotations)
	if err != nil {
		c.findings.AddErrors(CodeTooLarge, err)
		return c.findings.Sorted()
	}
	c.ledger, err = ledger.Read(ing.Annotations)
	c.argo = argo.Read(ing.Annotations)
	c.findings.AddErrors(CodeUnreadableRecord, err, c.argo.Err)
	if !isForLoadBalancerController(ing) {
		return c.findings.Sorted()
	}

	c.subjects = subjectsOf(ing)
	for _, key := range c.keysInEffect() {
		c.checkAnnotation(key)
	}
	for name, s := range c.subjects {
		c.checkBackends(name, s)
	}
	c.checkHeaderRoutes()
	return c.findings.Sorted()
}

type checker struct {
	ing      *networkingv1.Ingress
	services services.Index
	ledger   ledger.Ledger
	argo     *argo.Records
	subjects map[string]*subject
	findings finding.List
}

// A subject is a name that backends give as their Service, with what the
// annotations of that name say.
type subject struct {
	backends []rules.Backend
	// usesAction is true if one of the backends has the port name use-annotation.
	usesAction bool
	// hasPath is false if the only backend is the default backend.
	hasPath bool

	// prefix is that of the name's annotations.
	prefix    string
	hasAction bool
	// groups is empty unless the action is a forward that can be read.
	groups []forward.Backend
	// redirect is nil unless the action is a redirect that can be read.
	redirect *redirectConfig
	// login is nil until [checker.loginOf] has read it.
	login *services.Login

	conditionsKey string
	conditions    []conditions.Condition
}

func subjectsOf(ing *networkingv1.Ingress) map[string]*subject {
	subjects := map[string]*subject{}
	for backend := range rules.Backends(ing) {
		s := subjects[backend.Service.Name]
		if s == nil {
			s = &subject{prefix: rules.DefaultPrefix}
			subjects[backend.Service.Name] = s
		}
		s.backends = append(s.backends, backend)
		s.usesAction = s.usesAction || backend.Action() != ""
		s.hasPath = s.hasPath || backend.Path != nil
	}
	return subjects
}

// checkAnnotation checks one annotation by itself, and tells its subject what it
// says. Where two prefixes have an annotation for a subject, the first one counts.
func (c *checker) checkAnnotation(key annotationKey) {
	s := c.subjects[key.name]
	if s == nil {
		s = &subject{} // No backend has this name.
	}
	if !s.hasAction && s.conditionsKey == "" {
		s.prefix = key.prefix
	}

	switch key.infix {
	case rules.ActionsInfix:
		c.checkKeyLength(key, CodeInvalidAction)
		c.checkAction(key, s)
	case rules.ConditionsInfix:
		c.checkKeyLength(key, CodeInvalidConditions)
		c.checkConditions(key, s)
	case rules.TransformsInfix:
		c.checkKeyLength(key, CodeInvalidTransforms)
		c.checkTransforms(key, s)
	}
}
