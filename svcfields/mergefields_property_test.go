package svcfields_test

import (
	"errors"
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/noclobber/noclobber/internal/testkit"
	"github.com/noclobber/noclobber/svcfields"
)

// genOwnedPair returns a pair with optional fields, of which some have an owner.
func genOwnedPair(r testkit.Rand) pair {
	p := genMergeablePair(r)
	for _, spec := range []*corev1.ServiceSpec{&p.Stored.Spec, &p.Updated.Spec} {
		spec.ExternalIPs = testkit.Pick(r, nil, []string{"192.0.2.1"}, []string{"192.0.2.2"})
		spec.LoadBalancerSourceRanges = testkit.Pick(r, nil, []string{"10.0.0.0/8"})
		spec.SessionAffinity = testkit.Pick[corev1.ServiceAffinity](r, "", "None", "ClientIP")
		clientIP := &corev1.ClientIPConfig{TimeoutSeconds: testkit.Pick(r, nil, ptr.To[int32](60))}
		spec.SessionAffinityConfig = testkit.Pick(r, nil, &corev1.SessionAffinityConfig{ClientIP: clientIP})
	}
	if r.OneIn(2) {
		created, _, err := svcfields.MergeFields(nil, p.Stored, testkit.Pick(r, me, you))
		if err != nil {
			panic(err)
		}
		p.Stored = created
	}
	return p
}

func (p pair) mergeFields() (*corev1.Service, error) {
	merged, _, err := svcfields.MergeFields(p.Stored, p.Updated, me)
	return merged, err
}

func TestMergeFieldsProperties(t *testing.T) {
	testkit.Pure(t, genOwnedPair, pair.mergeFields)
	testkit.Property(t, "after Force, a repeat needs none and changes nothing", genOwnedPair, func(fresh func() pair) error {
		p := fresh()
		merged, changed, err := svcfields.MergeFields(p.Stored, p.Updated, meByForce)
		if err != nil {
			return err
		}
		if !changed {
			return testkit.Same(true, merged == p.Stored)
		}
		_, changedAgain, err := svcfields.MergeFields(merged, p.Updated, me)
		return errors.Join(err, testkit.Same(false, changedAgain), testkit.Disjoint(p, merged))
	})
	shared := genOwnedPair(testkit.NewRand(1))
	testkit.Concurrently(t, func() string { return fmt.Sprint(shared.mergeFields()) })
}

func BenchmarkMergeFields(b *testing.B) {
	p := withPorts(4)
	p.Stored.Spec.LoadBalancerSourceRanges = []string{"10.0.0.0/8"}
	testkit.Bench(b, "fields", func() { sink, _ = p.mergeFields() })
	testkit.Bench(b, "baseline-merge", func() { sink, _ = p.merge() })
}
