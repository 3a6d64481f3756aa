package albaction

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/noclobber/noclobber/internal/fault"
	"github.com/noclobber/noclobber/internal/sizelimit"
)

// Finding is a fault in an Ingress that no edit refuses.
type Finding struct {
	// Code is stable; see [Check] for the list.
	Code string
	// Path is the field, such as metadata.annotations[key].
	Path string
	// Message says what happens and what to do. Its wording may change.
	Message string
}

// Check lists what the load balancer controller or AWS would refuse or silently
// ignore, and the weighted groups in an owner's action that it does not control.
// Findings are sorted by path. Their codes are:
//
//	invalid-action       the controller cannot use the action
//	invalid-conditions   the controller cannot use the conditions
//	aws-limit            groups, weights, a duration, a header or a rule's values
//	stickiness-required  sticky targets in several groups, without group stickiness
//	missing-service      a group names a Service or a port that does not exist
//	missing-action       a backend uses an action that has no annotation
//	unused-action        no backend uses the action
//	dropped-condition    a condition has no effect
//	auth-disabled        a second group turns a Service's authentication off
//	uncontrolled-weight  a group takes traffic beside an owner's
//	unreadable-record    an ownership record is broken or newer
//	too-large            the annotations exceed 256 KiB; nothing else is checked
//
// Pass all of the namespace's Services, or none to skip what depends on them.
func Check(ing *Ingress, services ...*corev1.Service) []Finding {
	if ing == nil {
		return nil
	}
	c := checker{ing: ing, actions: map[string]bool{}}
	if err := sizelimit.Check(ing.Annotations); err != nil {
		c.addErr("too-large", err)
		return c.findings
	}
	c.indexServices(services)
	var err error
	c.ledger, err = readLedger(ing.Annotations)
	c.addErr("unreadable-record", err, readArgo(ing.Annotations).err)

	c.backends = map[string][]use{}
	for u := range uses(ing) {
		c.backends[u.backend.Service.Name] = append(c.backends[u.backend.Service.Name], u)
	}
	prefixes := c.prefixes()
	for key, value := range ing.Annotations {
		if k := actionKey(key); k.valid() && prefixes[k.prefix()] {
			c.actions[k.name()] = true
			c.action(k, value)
		} else if prefix, name, ok := strings.Cut(key, conditionsInfix); ok && prefixes[prefix] {
			c.conditions(key, name)
		}
	}
	for u := range uses(ing) {
		if name := actionOf(u.backend); name != "" && !c.actions[name] {
			c.add("missing-action", u.field(), "there is no annotation actions.%s, so requests get a 503; add it", name)
		}
	}

	slices.SortFunc(c.findings, func(a, b Finding) int {
		return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Code, b.Code), cmp.Compare(a.Message, b.Message))
	})
	return slices.Compact(c.findings)
}

type checker struct {
	ing      *Ingress
	ledger   ledger
	services map[string]*corev1.Service // nil if the caller passed none
	backends map[string][]use           // by the name in the backend
	actions  map[string]bool
	findings []Finding
}

func (c *checker) add(code string, path *field.Path, format string, args ...any) {
	c.findings = append(c.findings, Finding{code, path.String(), fmt.Sprintf(format, args...)})
}

func (c *checker) addErr(code string, errs ...error) {
	for _, err := range fault.Causes(errs...) {
		if cause := new(field.Error); errors.As(err, &cause) {
			c.findings = append(c.findings, Finding{code, cause.Field, cause.ErrorBody()})
		}
	}
}

func (c *checker) indexServices(services []*corev1.Service) {
	for _, s := range services {
		if s == nil {
			continue
		}
		if c.services == nil {
			c.services = map[string]*corev1.Service{}
		}
		if s.Namespace == c.ing.Namespace || s.Namespace == "" || c.ing.Namespace == "" {
			c.services[s.Name] = s
		}
	}
}

func (c *checker) routed(action string) bool {
	return slices.ContainsFunc(c.backends[action], func(u use) bool { return actionOf(u.backend) != "" })
}

// prefixes are the default and any other under which an action is in use.
func (c *checker) prefixes() map[string]bool {
	prefixes := map[string]bool{defaultPrefix: true}
	for key := range c.ing.Annotations {
		if k := actionKey(key); k.valid() && (c.routed(k.name()) || c.ledger.ownerOf(k) != "") {
			prefixes[k.prefix()] = true
		}
	}
	return prefixes
}

func (c *checker) conditions(key, name string) {
	path := fault.Annotation(key)
	conditions, err := readConditions(c.ing.Annotations, key)
	c.addErr("invalid-conditions", err)
	for i, cond := range conditions {
		if _, known := cond.values(); !known {
			c.add("dropped-condition", path.Index(i), "the field %q is unknown, so the condition is dropped and the rule is wider; correct it", cond.Field)
		} else if cond.Field == "http-header" {
			for _, reason := range headerFaults(cond.HTTPHeaderConfig.HTTPHeaderName, cond.HTTPHeaderConfig.Values) {
				c.add("aws-limit", path.Index(i), "%s", reason)
			}
		}
	}
	l, applied := loadOf(conditions), false
	for _, u := range c.backends[name] {
		if u.path == nil {
			continue
		}
		applied = true
		if excess := l.excessAt(u); excess != "" {
			c.add("aws-limit", u.field(), "with %s, %s", key, excess)
		}
	}
	if !applied && len(conditions) > 0 {
		c.add("dropped-condition", path, "no path names %q, so the conditions have no effect; add a path or remove them", name)
	}
}
