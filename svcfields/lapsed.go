package svcfields

import (
	corev1 "k8s.io/api/core/v1"
)

// clearLapsedFields removes the optional fields that applied to stored and do not
// apply to merged. The API server would refuse most of them. A value that
// desired asks for stays, for the server to judge.
func clearLapsedFields(stored, desired, merged *corev1.Service) {
	lapsed := func(applies func(*corev1.ServiceSpec) bool) bool {
		return applies(&stored.Spec) && !applies(&merged.Spec)
	}
	spec := &merged.Spec
	asked := desired.Spec.DeepCopy()
	if lapsed(isLoadBalancer) {
		spec.LoadBalancerSourceRanges = asked.LoadBalancerSourceRanges
		spec.LoadBalancerIP = asked.LoadBalancerIP
		spec.AllocateLoadBalancerNodePorts = asked.AllocateLoadBalancerNodePorts

		// The server reads this annotation as the older form of loadBalancerSourceRanges.
		_, isAsked := desired.Annotations[corev1.AnnotationLoadBalancerSourceRangesKey]
		if !isAsked {
			delete(merged.Annotations, corev1.AnnotationLoadBalancerSourceRangesKey)
		}
	}
	if lapsed(takesExternalTraffic) {
		spec.ExternalTrafficPolicy = asked.ExternalTrafficPolicy
	}
	if lapsed(takesInternalTraffic) {
		spec.InternalTrafficPolicy = asked.InternalTrafficPolicy
	}
	if lapsed(isExternalName) {
		spec.ExternalName = asked.ExternalName
	}
	if lapsed(hasAffinity) {
		spec.SessionAffinityConfig = asked.SessionAffinityConfig
	}
}
