package nginx

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/noclobber/noclobber/internal/fault"
	"github.com/noclobber/noclobber/internal/finding"
)

// Check lists what nginx would silently ignore in the canaries among live, and
// where it would send traffic that nobody asked for. The findings are sorted,
// and their codes are this package's Code constants.
//
// live are the Ingresses of a namespace. An Ingress is compared only with those
// of its own namespace and class. If live has no ordinary Ingress of a canary's
// namespace, Check assumes that the stable one was left out. An empty prefix
// stands for [DefaultPrefix].
//
// Pass all of the namespace's Services, or none to skip what depends on them.
func Check(live []*Ingress, prefix string, services ...*corev1.Service) []Finding {
	live = slices.DeleteFunc(slices.Clone(live), func(ing *Ingress) bool { return ing == nil })
	c := newChecker(prefixOf(prefix), live, services)
	var findings []Finding
	for _, ing := range live {
		findings = append(findings, c.check(ing)...)
	}
	return finding.Sort(findings)
}

// A scope holds the Ingresses that affect each other.
type scope struct{ namespace, class string }

func scopeOf(ing *Ingress) scope { return scope{ing.Namespace, classOf(ing)} }

// A checker judges an Ingress by the Ingresses and Services around it.
type checker struct {
	prefix    keyPrefix
	ingresses []*Ingress
	services  serviceIndex
	// proxies has the scopes that have a canary.
	proxies map[scope]*proxy
	// isComplete has the namespaces whose ordinary Ingresses the caller has passed.
	isComplete map[string]bool
	// isServed is filled on first use, by [checker.isServedInAnyNamespace].
	isServed map[classLocation]bool
}

type classLocation struct {
	class    string
	location location
}

func newChecker(prefix keyPrefix, ingresses []*Ingress, services []*corev1.Service) *checker {
	c := &checker{prefix: prefix, ingresses: ingresses, proxies: map[scope]*proxy{}, isComplete: map[string]bool{}}
	byScope := map[scope][]*Ingress{}
	var canaries []*Ingress
	for _, ing := range ingresses {
		byScope[scopeOf(ing)] = append(byScope[scopeOf(ing)], ing)
		if prefix.isCanary(ing) {
			canaries = append(canaries, ing)
		} else {
			c.isComplete[ing.Namespace] = true
		}
	}
	for _, canary := range canaries {
		scope := scopeOf(canary)
		if c.proxies[scope] == nil {
			c.proxies[scope] = newProxy(prefix, byScope[scope])
		}
	}
	c.services = indexServices(services, canaries)
	return c
}

// check returns the findings of one of the checker's Ingresses.
func (c *checker) check(ing *Ingress) []Finding {
	o := objectCheck{checker: c, ing: ing}
	o.Object = objectName(ing)
	o.checkKeyNames()
	if c.prefix.isCanary(ing) {
		o.checkCanaryValues()
		o.checkCanarySpec()
	} else {
		o.checkOrdinaryKeys()
	}
	return o.Sorted()
}

// An objectCheck collects the findings of one Ingress.
type objectCheck struct {
	*checker
	finding.List
	ing *Ingress
}

// isServedInAnyNamespace reports whether an ordinary Ingress of the route's
// class has its location. nginx lets a canary split a path of another namespace.
func (c *checker) isServedInAnyNamespace(r route) bool {
	if c.isServed == nil {
		c.isServed = map[classLocation]bool{}
		for _, ing := range c.ingresses {
			if c.prefix.isCanary(ing) {
				continue
			}
			for ordinary := range routesOf(ing) {
				c.isServed[classLocation{classOf(ing), ordinary.location}] = true
			}
		}
	}
	return c.isServed[classLocation{classOf(r.ing), r.location}]
}

func objectName(ing *Ingress) string { return fault.Object("Ingress", ing.Namespace, ing.Name) }
