package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	library "github.com/noclobber/noclobber"
)

// A trial is the run of one Rollout through its Routers.
type trial struct {
	objects *inventory
	doc     *document
	rollout *rollout
	// docs has the documents of the objects that the Routers hold, by a finding's Object.
	docs map[string]*document

	findings []finding
	faults   sets.Set[string] // the messages of the findings about the Rollout itself
	reported topics
	// lacksObjects is true if a block was not tried, since the input has none of its kind of object.
	lacksObjects bool
}

// tryRollout runs a Rollout as the controller would, and an abort after each
// step. It leaves the objects in the inventory as they are before the first step.
func (v *inventory) tryRollout(m *manifest[*rollout]) *trial {
	t := &trial{
		objects:  v,
		doc:      m.doc,
		rollout:  m.object,
		docs:     map[string]*document{},
		faults:   sets.New[string](),
		reported: topics{},
	}
	for _, fault := range t.rollout.configurationFaults() {
		t.add(CodeInvalidRollout, routingPath, fault)
	}
	if len(t.findings) > 0 {
		return t
	}

	t.checkSteps()
	all := t.rollout.blocks()
	if all.ALB != nil && isInInput(t, &v.ingresses) {
		t.run(t.albRouter(all.ALB))
	}
	if all.Nginx != nil && isInInput(t, &v.ingresses) {
		t.run(t.nginxRouter(all.Nginx))
	}
	if all.Gateway != nil && isInInput(t, &v.routes) {
		t.run(t.gatewayRouter(all.Gateway))
	}
	t.dropEchoes()
	return t
}

// isInInput reports whether the input shows which objects of a kind the Rollout's namespace has.
func isInInput[T any](t *trial, objects *collection[T]) bool {
	// A Rollout with a UID was listed from a cluster. If that list has the kind
	// at all, a namespace that lacks it really has none.
	isFromCluster := t.rollout.Metadata.UID != "" && len(objects.all) > 0
	if objects.covers(t.doc.namespace) || isFromCluster {
		return true
	}
	t.lacksObjects = true
	return false
}

// hold notes the objects that a Router works on. Whoever checks one of them also checks its Rollout.
func hold[T object](t *trial, manifests []*manifest[T]) []T {
	for _, m := range manifests {
		t.docs[objectName(m.doc.Kind, m.object.GetNamespace(), m.object.GetName())] = m.doc
		if t.objects.checked.Has(m.doc) {
			t.objects.checked.Insert(t.doc)
		}
	}
	return objectsOf(manifests)
}

func stepPath(index int) string { return fmt.Sprintf("%s.steps[%d]", canaryPath, index) }

// checkSteps reports the steps that are refused before any Router is asked.
func (t *trial) checkSteps() {
	all := t.rollout.blocks()
	if all == (blocks{}) {
		return
	}
	// Without the plugin, another of Argo's routers may carry out what ours cannot.
	hasPlugin := t.rollout.strategy().TrafficRouting.Plugins.Ours != nil
	hasOnlyNginx := hasPlugin && all == blocks{Nginx: all.Nginx}
	for i, s := range t.rollout.strategy().Steps {
		route := s.SetHeaderRoute
		switch {
		case route != nil && !slices.Contains(t.rollout.managedRoutes(), route.Name):
			t.add(CodeRefused, stepPath(i), fmt.Sprintf("the route %q is not in trafficRouting.managedRoutes; add it", route.Name))
		case route != nil && len(route.Match) > 0 && hasOnlyNginx:
			t.add(CodeRefused, stepPath(i), "nginx has no header routes; remove the step, and set canary-by-header in additionalIngressAnnotations")
		case s.SetMirrorRoute != nil && len(s.SetMirrorRoute.Match) > 0 && hasPlugin:
			t.add(CodeRefused, stepPath(i), pluginName+" cannot mirror requests; remove the step")
		case len(t.experimentsOf(s)) > 0 && hasOnlyNginx:
			t.add(CodeRefused, stepPath(i), "nginx has one canary, and none for an experiment; remove the weights of its templates")
		}
	}
}

func (t *trial) run(r router) {
	try := func(path string, call func() ([]library.Finding, error)) {
		found, err := call()
		for _, cause := range causesOf(withRemedies(err, rolloutRemedy)) {
			t.add(CodeRefused, path, cause.Error())
		}
		t.addFromRouter(found)
		t.addFromRouter(r.tryAbort())
	}
	tryWeights := func(path string, wanted stepWeights) {
		try(path, func() ([]library.Finding, error) { return r.setWeights(wanted) })
	}

	tryWeights(routingPath, stepWeights{})
	r.store()

	var weight int32
	for i, s := range t.rollout.strategy().Steps {
		switch {
		case s.SetWeight != nil:
			weight = *s.SetWeight
			tryWeights(stepPath(i), stepWeights{canary: weight})
		case s.Experiment != nil:
			tryWeights(stepPath(i), stepWeights{canary: weight, experiments: t.experimentsOf(s)})
			tryWeights(stepPath(i), stepWeights{canary: weight})
		case s.SetHeaderRoute != nil:
			try(stepPath(i), func() ([]library.Finding, error) { return r.setHeaderRoute(s.SetHeaderRoute) })
		}
	}
	// After the last step, the controller gives the canary everything.
	tryWeights(routingPath, stepWeights{canary: t.rollout.totalWeight()})
}

// experimentsOf returns the templates of a step that take traffic. The controller
// creates a Service for each, with a name that is not known beforehand.
func (t *trial) experimentsOf(s step) []experimentWeight {
	if s.Experiment == nil {
		return nil
	}
	var experiments []experimentWeight
	for i, template := range s.Experiment.Templates {
		if template.Weight != nil {
			experiments = append(experiments, experimentWeight{fmt.Sprintf("experiment-template-%d", i), *template.Weight})
		}
	}
	return experiments
}

// services returns the Services for a Router whose objects refer to these names.
// Each experiment gets a Service with the ports of the canary's.
func (t *trial) services(names []string) []*corev1.Service {
	strategy := t.rollout.strategy()
	stable, canary := t.rollout.services()
	names = append(names, stable, canary, strategy.StableService, strategy.CanaryService)
	services := t.objects.services.forCheck(t.doc, names)

	canaries := t.objects.services.named(t.doc, canary)
	if len(canaries) == 0 {
		return services
	}
	for _, s := range strategy.Steps {
		for _, experiment := range t.experimentsOf(s) {
			service := &corev1.Service{Spec: canaries[0].object.Spec}
			service.Namespace = canaries[0].object.Namespace
			service.Name = experiment.service
			services = append(services, service)
		}
	}
	return services
}

// isGone reports whether another owner is a Rollout that the input lacks. The
// plugin takes over from a Rollout that no longer exists.
func (t *trial) isGone(name string) bool {
	return !strings.Contains(name, "/") && t.objects.rollouts.byName.count(t.doc.namespace, name) == 0
}

// add records a fault of the Rollout itself, unless an earlier step had the same one.
func (t *trial) add(code, path, message string) {
	if t.faults.Has(message) {
		return
	}
	t.faults.Insert(message)
	found := library.Finding{Code: code, Object: t.doc.object(), Path: path, Message: message}
	t.findings = append(t.findings, finding{Finding: found, doc: t.doc})
}

func (t *trial) addFromRouter(found []library.Finding) {
	var findings []finding
	for _, f := range found {
		findings = append(findings, finding{Finding: f, doc: cmp.Or(t.docs[f.Object], t.doc)})
	}
	t.findings = append(t.findings, t.reported.takeNew(findings)...)
}

// dropEchoes drops each finding of a Router whose cause a refusal gives too. A
// fault that stops a step also shows in the retreats before and after it.
func (t *trial) dropEchoes() {
	faults := strings.Join(t.faults.UnsortedList(), "\n")
	t.findings = slices.DeleteFunc(t.findings, func(f finding) bool {
		return f.Code != CodeRefused && strings.Contains(faults, f.Message)
	})
}
