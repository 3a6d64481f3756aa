package svcfields

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
)

// These functions say what kind of Service a spec describes, which decides the
// fields that apply to it. They read a spec with or without the server's defaults.

func isLoadBalancer(spec *corev1.ServiceSpec) bool {
	return spec.Type == corev1.ServiceTypeLoadBalancer
}

func isExternalName(spec *corev1.ServiceSpec) bool {
	return spec.Type == corev1.ServiceTypeExternalName
}

func isHeadless(spec *corev1.ServiceSpec) bool {
	return primaryIP(spec) == corev1.ClusterIPNone
}

func usesNodes(spec *corev1.ServiceSpec) bool {
	return spec.Type == corev1.ServiceTypeNodePort || isLoadBalancer(spec)
}

func allocatesNodePorts(spec *corev1.ServiceSpec) bool {
	if isLoadBalancer(spec) {
		return ptr.Deref(spec.AllocateLoadBalancerNodePorts, true)
	}
	return usesNodes(spec)
}

func hasHealthPort(spec *corev1.ServiceSpec) bool {
	return isLoadBalancer(spec) && spec.ExternalTrafficPolicy == corev1.ServiceExternalTrafficPolicyLocal
}

func takesExternalTraffic(spec *corev1.ServiceSpec) bool {
	isClusterIP := spec.Type == corev1.ServiceTypeClusterIP || spec.Type == ""
	return usesNodes(spec) || (isClusterIP && len(spec.ExternalIPs) > 0)
}

func takesInternalTraffic(spec *corev1.ServiceSpec) bool {
	return !isExternalName(spec)
}

func hasAffinity(spec *corev1.ServiceSpec) bool {
	return spec.SessionAffinity == corev1.ServiceAffinityClientIP
}
