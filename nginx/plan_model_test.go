package nginx_test

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/noclobber/noclobber/internal/testkit"
	"github.com/noclobber/noclobber/nginx"
)

// wantedCanary is the canary, less its record, that the docs promise for what
// genStable and genCanary give. It calls nothing in the library.
func wantedCanary(stable *Ingress, c nginx.Canary) *Ingress {
	stable = stable.DeepCopy()
	return &Ingress{
		ObjectMeta: metav1.ObjectMeta{
			Name:            c.Owner.Name + "-" + stable.Name + "-canary",
			Namespace:       stable.Namespace,
			OwnerReferences: []metav1.OwnerReference{*c.Owner.DeepCopy()},
			Annotations:     wantedAnnotations(stable, c),
			Labels:          maps.Clone(c.Labels),
		},
		Spec: networkingv1.IngressSpec{
			IngressClassName: stable.Spec.IngressClassName,
			TLS:              stable.Spec.TLS,
			Rules:            wantedRules(stable, c),
		},
	}
}

func wantedAnnotations(stable *Ingress, c nginx.Canary) keys {
	wanted := keys{prefix + "canary": "true", prefix + "canary-weight": fmt.Sprint(c.Weight)}
	if c.WeightTotal != 0 {
		wanted[prefix+"canary-weight-total"] = fmt.Sprint(c.WeightTotal)
	}
	for key, value := range stable.Annotations {
		isInherited := c.Inherit != nil && key != "cert-manager.io/issuer"
		if isInherited || key == classKey {
			wanted[key] = value
		}
	}
	for key, value := range c.Annotations {
		if !strings.Contains(key, "/") {
			key = prefix + key
		}
		wanted[key] = value
	}
	return wanted
}

func wantedRules(stable *Ingress, c nginx.Canary) []networkingv1.IngressRule {
	var rules []networkingv1.IngressRule
	for _, rule := range stable.Spec.Rules {
		if rule.HTTP == nil {
			continue
		}
		var paths []networkingv1.HTTPIngressPath
		for _, path := range rule.HTTP.Paths {
			service := path.Backend.Service
			if service != nil && service.Name == c.StableService {
				path.Backend.Service = &networkingv1.IngressServiceBackend{Name: c.CanaryService, Port: service.Port}
				paths = append(paths, path)
			}
		}
		if len(paths) > 0 {
			rule.HTTP = &networkingv1.HTTPIngressRuleValue{Paths: paths}
			rules = append(rules, rule)
		}
	}
	return rules
}

var stableNames = []string{"a", "b", "c"}

// A planModel is a namespace where each canary must be its wantedCanary, plus what a person added.
type planModel struct {
	objects map[string]*Ingress
	// added is the value of the label and annotation "theirs" that a person gave each canary.
	added map[string]string
}

func newPlanModel(testkit.Rand) *planModel {
	m := &planModel{objects: map[string]*Ingress{}, added: map[string]string{}}
	for _, name := range stableNames {
		m.objects[name] = stable(name)
	}
	return m
}

func (m *planModel) step(r testkit.Rand) error {
	stableName := testkit.Pick(r, stableNames...)
	ownerName := testkit.Pick(r, "web", "api")
	canary := m.objects[ownerName+"-"+stableName+"-canary"]
	switch {
	case r.OneIn(4):
		m.objects[stableName] = genStable(r, stableName)
		return nil
	case r.OneIn(3) && canary != nil:
		m.added[canary.Name] = fmt.Sprint(r.Intn(9))
		m.addPersonsKeys(canary)
		canary.Spec.DefaultBackend = testkit.Pick(r, nil, backend("shop-stable"))
		return nil
	}

	c := genCanary(r)
	c.Owner.Name = ownerName
	c.Owner.UID = types.UID("uid-" + ownerName)
	c.Inherit = testkit.Pick(r, nil, inheritAll)
	stables := testkit.Shuffled(r, stableNames...)[r.Intn(3):]
	return errors.Join(m.planTwice(stables, c), m.compare(stables, c))
}

func (m *planModel) addPersonsKeys(canary *Ingress) {
	value, wasAdded := m.added[canary.Name]
	if wasAdded {
		metav1.SetMetaDataAnnotation(&canary.ObjectMeta, "theirs", value)
		metav1.SetMetaDataLabel(&canary.ObjectMeta, "theirs", value)
	}
}

// planTwice makes Plan's writes. They must be to the owner's objects, and a second Plan must have none.
func (m *planModel) planTwice(stables []string, c nginx.Canary) error {
	changes, err := nginx.Plan(stables, slices.Collect(maps.Values(m.objects)), c)
	errs := []error{err}
	for _, ing := range slices.Concat(changes.Create, changes.Update, changes.Delete) {
		errs = append(errs, testkit.Same(c.Owner, ing.OwnerReferences[0]))
		m.objects[ing.Name] = ing
	}
	for _, ing := range changes.Delete {
		delete(m.objects, ing.Name)
		delete(m.added, ing.Name)
	}
	again, err := nginx.Plan(stables, slices.Collect(maps.Values(m.objects)), c)
	errs = append(errs, err, testkit.Same(nginx.Changes{}, again))
	return errors.Join(errs...)
}

func (m *planModel) compare(stables []string, c nginx.Canary) error {
	var errs []error
	for _, name := range stableNames {
		var want *Ingress
		if slices.Contains(stables, name) {
			want = wantedCanary(m.objects[name], c)
			m.addPersonsKeys(want)
		}
		got := m.objects[c.Owner.Name+"-"+name+"-canary"].DeepCopy()
		if got != nil {
			delete(got.Annotations, recordKey)
		}
		errs = append(errs, testkit.Same(want, got))
	}
	return errors.Join(errs...)
}

func TestPlanWithTwoOwnersAndAUser(t *testing.T) {
	testkit.Stateful(t, 150, newPlanModel, (*planModel).step)
}
