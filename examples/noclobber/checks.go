package main

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/noclobber/noclobber/albaction"
	"github.com/noclobber/noclobber/gatewayroute"
	"github.com/noclobber/noclobber/nginx"
)

type checkResult struct {
	findings []finding
	// counts holds how many documents were checked, by a noun such as "Ingresses".
	counts map[string]int
	// untried are the Rollouts whose Ingresses or routes are not in the input.
	untried []*document
}

// check runs every check.
func (v *inventory) check(extraNginxPrefix string) checkResult {
	var result checkResult

	// The Rollouts go first. The other checks then see the objects as the
	// controller leaves them, with the actions and canaries that it creates.
	var trialFindings []finding
	nginxPrefixes := sets.New(nginx.DefaultPrefix, cmp.Or(extraNginxPrefix, nginx.DefaultPrefix))
	for _, m := range v.rollouts.all {
		outcome := v.tryRollout(m)
		trialFindings = append(trialFindings, outcome.findings...)
		if outcome.lacksObjects && v.checked.Has(m.doc) {
			result.untried = append(result.untried, m.doc)
		}
		block := m.object.blocks().Nginx
		if block != nil {
			nginxPrefixes.Insert(cmp.Or(block.AnnotationPrefix, nginx.DefaultPrefix))
		}
	}

	findings := slices.Concat(v.checkALB(), v.checkRoutes(), v.checkPorts())
	for _, prefix := range sets.List(nginxPrefixes) {
		findings = append(findings, checkNginx(v.ingresses.all, prefix, &v.services)...)
	}
	findings = append(findings, topicsOf(findings).takeNew(trialFindings)...)

	result.findings = slices.DeleteFunc(findings, func(f finding) bool { return !v.checked.Has(f.doc) })
	result.counts = map[string]int{}
	for d := range v.checked {
		result.counts[pluralNoun(d)]++
	}
	return result
}

func pluralNoun(d *document) string {
	switch {
	case ingressType.matches(d):
		return "Ingresses"
	case isRoute(d):
		return "Routes"
	case serviceType.matches(d):
		return "Services"
	case isRollout(d):
		return "Rollouts"
	default:
		return "Workloads"
	}
}

func (v *inventory) checkALB() []finding {
	var findings []finding
	for _, m := range v.ingresses.all {
		services := v.services.forCheck(m.doc, possibleServices(m.object))
		findings = append(findings, about(m.doc, albaction.Check(m.object, services...))...)
	}
	return findings
}

func (v *inventory) checkRoutes() []finding {
	var findings []finding
	for _, m := range v.routes.all {
		services := v.services.forCheck(m.doc, appendTexts(nil, m.object.Object["spec"]))
		findings = append(findings, about(m.doc, gatewayroute.Check(m.object, services...))...)
	}
	return findings
}

// checkNginx checks the Ingresses together, because they share upstreams.
func checkNginx(ingresses []*ingressManifest, prefix string, services *serviceSet) []finding {
	docs := make(map[string]*document, len(ingresses))
	for _, m := range ingresses {
		docs[objectName("Ingress", m.object.Namespace, m.object.Name)] = m.doc
	}
	var findings []finding
	for _, f := range nginx.Check(objectsOf(ingresses), prefix, objectsOf(services.all)...) {
		d := docs[f.Object]
		if f.Code != nginx.CodeMissingService || services.covers(d.namespace) {
			findings = append(findings, finding{Finding: f, doc: d})
		}
	}
	return findings
}

// shareNamespace gives the Ingresses without a namespace that of the others, if
// those agree on one. A chart often sets the namespace in only some of its
// templates, and nginx.Check would take the rest for a namespace of their own.
func shareNamespace(ingresses []*ingressManifest) {
	namespaces := sets.New[string]()
	for _, m := range ingresses {
		namespaces.Insert(m.object.Namespace)
	}
	namespaces.Delete("")
	if namespaces.Len() != 1 {
		return
	}
	only, _ := namespaces.PopAny()
	for _, m := range ingresses {
		m.object.Namespace = only
	}
}
