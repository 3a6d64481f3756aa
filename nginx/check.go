package nginx

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/noclobber/noclobber/internal/fault"
	"github.com/noclobber/noclobber/internal/finding"
	"github.com/noclobber/noclobber/nginx/internal/keys"
	"github.com/noclobber/noclobber/nginx/internal/proxy"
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
	c := &checker{prefix: keys.NewPrefix(prefix), models: map[proxy.Scope]*proxy.Model{}}
	scopes := proxy.ByScope(live)
	var allCanaries []*Ingress
	for scope, ingresses := range scopes {
		canaries := c.canariesAmong(ingresses)
		if len(canaries) > 0 {
			c.models[scope] = proxy.New(c.prefix, canaries, ingresses)
			allCanaries = append(allCanaries, canaries...)
		}
	}
	c.services = indexServices(services, allCanaries)
	c.mayHaveStableElsewhere = indexOrdinary(c.prefix, scopes).mayHaveStableElsewhere

	var findings []Finding
	for _, ing := range live {
		if ing != nil {
			findings = append(findings, c.check(ing)...)
		}
	}
	return finding.Sort(findings)
}

// A checker judges an Ingress by the Ingresses and Services around it.
type checker struct {
	prefix keys.Prefix
	// models have the canaries that are to be checked as their subjects.
	models   map[proxy.Scope]*proxy.Model
	services serviceIndex
	// mayHaveStableElsewhere excuses a canary's route that matches nothing in its own scope.
	mayHaveStableElsewhere func(proxy.Route) bool
}

func (c *checker) canariesAmong(ingresses []*Ingress) []*Ingress {
	var canaries []*Ingress
	for _, ing := range ingresses {
		if c.prefix.IsCanary(ing) {
			canaries = append(canaries, ing)
		}
	}
	return canaries
}

// check returns the findings of one Ingress.
func (c *checker) check(ing *Ingress) []Finding {
	o := objectCheck{checker: c, ing: ing, model: c.models[proxy.ScopeOf(ing)]}
	o.Object = objectName(ing)
	o.checkKeyNames()
	if c.prefix.IsCanary(ing) {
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
	ing   *Ingress
	model *proxy.Model
}

func objectName(ing *Ingress) string { return fault.Object("Ingress", ing.Namespace, ing.Name) }

// An ordinaryIndex says where the input of Check has ordinary Ingresses.
type ordinaryIndex struct {
	namespaces map[string]bool
	locations  map[classLocation]bool
}

type classLocation struct {
	class    string
	location proxy.Location
}

func indexOrdinary(prefix keys.Prefix, scopes map[proxy.Scope][]*Ingress) ordinaryIndex {
	index := ordinaryIndex{namespaces: map[string]bool{}, locations: map[classLocation]bool{}}
	for scope, ingresses := range scopes {
		for _, ing := range ingresses {
			if prefix.IsCanary(ing) {
				continue
			}
			index.namespaces[scope.Namespace] = true
			for r := range proxy.Routes(ing) {
				index.locations[classLocation{scope.Class, r.Location()}] = true
			}
		}
	}
	return index
}

// mayHaveStableElsewhere reports whether the canary's stable Ingress seems to be
// left out of the input, or is in another namespace. nginx allows the second,
// since it matches a canary by host and path alone.
func (index ordinaryIndex) mayHaveStableElsewhere(canary proxy.Route) bool {
	scope := proxy.ScopeOf(canary.Ingress)
	return !index.namespaces[scope.Namespace] || index.locations[classLocation{scope.Class, canary.Location()}]
}
