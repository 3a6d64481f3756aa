package svcfields_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/noclobber/noclobber/annotations"
	"github.com/noclobber/noclobber/internal/testkit"
	"github.com/noclobber/noclobber/svcfields"
)

var me = annotations.Options{Owner: "me"}

func controlledBy(s *corev1.Service, uid types.UID) *corev1.Service {
	s.OwnerReferences = []metav1.OwnerReference{{Name: string(uid), UID: uid, Controller: ptr.To(true)}}
	return s
}

func TestMergeKeepsWhatOthersSet(t *testing.T) {
	first := service(`{selector: {app: shop, old: x}, ports: [{port: 80}]}`)
	first.Labels = map[string]string{"old": "x"}
	stored, changed, err := svcfields.Merge(nil, first, me)
	testkit.OK(t, err)
	testkit.Equal(t, true, changed)

	stored.ResourceVersion = "7"
	stored.Finalizers = []string{"cloud.io/lb"}
	stored.Labels["team"] = "web"
	stored.Annotations["note"] = "kept"
	stored.Spec.ClusterIP = "10.0.0.1"
	stored.Spec.Selector["hash"] = "abc"

	desired := controlledBy(service(`{selector: {app: store}, ports: [{port: 81}]}`), "a")
	desired.Finalizers = []string{"me.io/clean"}
	got, _, err := svcfields.Merge(stored, desired, me)
	testkit.OK(t, err)

	want := controlledBy(service(`{clusterIP: 10.0.0.1, selector: {app: store, hash: abc}, ports: [{port: 81}]}`), "a")
	want.ResourceVersion = "7"
	want.Finalizers = []string{"cloud.io/lb", "me.io/clean"}
	want.Labels = map[string]string{"team": "web"}
	want.Annotations = map[string]string{
		"note":               "kept",
		"noclobber/metadata": `{"selector":{"app":{"hash":"824d80d71985f082","owners":["me"]}},"version":1}`,
	}
	testkit.Equal(t, want, got)
}

func TestMergeKnowsTheDefaults(t *testing.T) {
	stored := service(`{type: LoadBalancer, sessionAffinity: ClientIP, sessionAffinityConfig: {clientIP: {timeoutSeconds: 10800}},
		externalTrafficPolicy: Cluster, internalTrafficPolicy: Cluster, allocateLoadBalancerNodePorts: true,
		ports: [{port: 80, protocol: TCP, targetPort: 80, nodePort: 30001}]}`)
	tests := map[string]struct {
		fields      string
		wantChanged bool
	}{
		"defaults omitted":       {fields: `sessionAffinity: ClientIP`},
		"an empty list and map":  {fields: `sessionAffinity: ClientIP, externalIPs: [], selector: {}`},
		"another traffic policy": {fields: `sessionAffinity: ClientIP, internalTrafficPolicy: Local`, wantChanged: true},
		"allocation off":         {fields: `sessionAffinity: ClientIP, allocateLoadBalancerNodePorts: false`, wantChanged: true},
		"affinity off":           {fields: `sessionAffinity: None`, wantChanged: true},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			desired := service(`{type: LoadBalancer, ports: [{port: 80}], ` + test.fields + `}`)
			got, changed, err := svcfields.Merge(stored, desired, me)
			testkit.OK(t, err)
			testkit.Equal(t, test.wantChanged, changed)
			testkit.Equal(t, test.wantChanged, got != stored)
		})
	}
}

func TestMergeRefuses(t *testing.T) {
	stored := controlledBy(service(`{clusterIP: 10.0.0.1, selector: {app: a}}`), "a")
	renamed := service(`{}`)
	renamed.Name = "other"
	tests := map[string]struct {
		desired      *corev1.Service
		wantPhrase   string
		wantNotOwned bool
	}{
		"an immutable field":  {desired: service(`{clusterIP: 10.0.0.2}`), wantPhrase: "Service store/shop: spec.clusterIP"},
		"a person's selector": {desired: service(`{selector: {app: b}}`), wantPhrase: "spec.selector[app]", wantNotOwned: true},
		"a second controller": {desired: controlledBy(service(`{}`), "b"), wantPhrase: "controls the Service", wantNotOwned: true},
		"another name":        {desired: renamed, wantPhrase: "another Service"},
		"nil":                 {wantPhrase: "not nil"},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			got, _, err := svcfields.Merge(stored, test.desired, me)
			testkit.Refused(t, err, test.wantPhrase)
			testkit.Equal(t, nil, got)
			testkit.Equal(t, test.wantNotOwned, errors.Is(err, annotations.ErrNotOwned))
		})
	}
}

func (p pair) merge() (*corev1.Service, error) {
	merged, _, err := svcfields.Merge(p.Stored, p.Updated, me)
	return merged, err
}

// genMergeablePair returns a pair whose update asks for nothing immutable.
func genMergeablePair(r testkit.Rand) pair {
	p := genPair(r)
	if p.Stored.Spec.ClusterIP == corev1.ClusterIPNone {
		p.Updated.Spec.Type = testkit.Pick[corev1.ServiceType](r, "", "ClusterIP", "ExternalName")
	}
	p.Updated.Spec.LoadBalancerClass = nil
	p.Updated.Spec.ClusterIP = ""
	p.Updated.Spec.ClusterIPs = nil
	p.Updated.Spec.IPFamilies = nil
	return p
}

func TestMergeProperties(t *testing.T) {
	testkit.Pure(t, genPair, pair.merge)
	testkit.Property(t, "the error is the conflicts", genPair, func(fresh func() pair) error {
		_, report := svcfields.PreserveImmutableFields(fresh().Stored, fresh().Updated)
		_, err := fresh().merge()
		if len(report.Conflicts) == 0 {
			return err
		}
		return testkit.Same(true, err != nil && strings.Contains(err.Error(), report.Conflicts[0].Error()))
	})
	testkit.Property(t, "idempotent, and others' keys stay", genMergeablePair, func(fresh func() pair) error {
		p := fresh()
		merged, err := p.merge()
		if err != nil {
			return err
		}
		_, changedAgain, err := svcfields.Merge(merged, p.Updated, me)
		errs := []error{err, testkit.Same(false, changedAgain)}
		if merged != p.Stored {
			errs = append(errs, testkit.Disjoint(p, merged))
		}
		for key, value := range p.Stored.Spec.Selector {
			errs = append(errs, testkit.Same(value, merged.Spec.Selector[key]))
		}
		for _, finalizer := range p.Stored.Finalizers {
			errs = append(errs, testkit.Same(true, slices.Contains(merged.Finalizers, finalizer)))
		}
		return errors.Join(errs...)
	})
}
