package svcfields

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"
)

// first returns the first entry of list, or "" if there is none.
func first[T ~string](list []T) T {
	if len(list) == 0 {
		return ""
	}
	return list[0]
}

func primaryIP(spec *corev1.ServiceSpec) string {
	return cmp.Or(spec.ClusterIP, first(spec.ClusterIPs))
}

func familyPolicy(spec *corev1.ServiceSpec) corev1.IPFamilyPolicy {
	return ptr.Deref(spec.IPFamilyPolicy, "")
}

// fillAddresses fills the cluster IPs, the IP families and their policy.
func (p *preserver) fillAddresses() {
	stored := p.stored
	updated := p.updated
	if isExternalName(stored) || isExternalName(updated) {
		return
	}
	conflict := primaryIPConflict(stored, updated)
	if conflict != nil {
		p.conflicts = append(p.conflicts, conflict)
		return
	}

	if updated.ClusterIP == "" && stored.ClusterIP != "" {
		updated.ClusterIP = stored.ClusterIP
		p.noteFill(clusterIPField)
	}
	askedPolicy := familyPolicy(updated)
	if updated.IPFamilyPolicy == nil && stored.IPFamilyPolicy != nil {
		updated.IPFamilyPolicy = ptr.To(*stored.IPFamilyPolicy)
		p.noteFill(policyField)
	}
	clusterIPs := completedList(stored.ClusterIPs, updated.ClusterIPs, askedPolicy, familyPolicy(updated))
	if len(clusterIPs) > len(updated.ClusterIPs) {
		updated.ClusterIPs = clusterIPs
		p.noteFill(clusterIPsField)
	}
	families := completedList(stored.IPFamilies, updated.IPFamilies, askedPolicy, familyPolicy(updated))
	if len(families) > len(updated.IPFamilies) {
		updated.IPFamilies = families
		p.noteFill(familiesField)
	}

	conflicts := changedEntryConflicts(stored, updated)
	if len(conflicts) == 0 {
		// A changed entry often upsets the policy too, and one cause is enough.
		conflicts = policyConflicts(stored, updated)
	}
	p.conflicts = append(p.conflicts, conflicts...)
}

// completedList adds what updated omits to a list that has one entry for each IP
// family. askedPolicy is the policy as the update wrote it, and policy is the
// one in effect.
func completedList[T comparable](stored, updated []T, askedPolicy, policy corev1.IPFamilyPolicy) []T {
	if len(stored) == 0 {
		return updated
	}
	if len(updated) == 0 && askedPolicy == corev1.IPFamilyPolicySingleStack {
		return []T{stored[0]}
	}
	isDualStack := policy == corev1.IPFamilyPolicyPreferDualStack || policy == corev1.IPFamilyPolicyRequireDualStack
	hasOnlyPrimary := len(updated) == 1 && updated[0] == stored[0]
	if len(updated) == 0 || (isDualStack && hasOnlyPrimary) {
		return slices.Clone(stored)
	}
	return updated
}

// primaryIPConflict returns nil if updated can keep the stored primary IP.
func primaryIPConflict(stored, updated *corev1.ServiceSpec) *field.Error {
	if isHeadless(stored) && usesNodes(updated) {
		const detail = "a headless Service cannot take this type; delete the Service and create it again"
		return field.Invalid(field.NewPath("spec.type"), updated.Type, detail)
	}
	storedIP := primaryIP(stored)
	ip := primaryIP(updated)
	if storedIP == "" || ip == "" || ip == storedIP {
		return nil
	}
	if updated.ClusterIP != "" {
		return cannotChange(clusterIPField, ip, storedIP)
	}
	return cannotChange(clusterIPsField, ip, storedIP)
}

// changedEntryConflicts finds a changed cluster IP and a changed primary family.
func changedEntryConflicts(stored, updated *corev1.ServiceSpec) field.ErrorList {
	var conflicts field.ErrorList
	for i := range min(len(stored.ClusterIPs), len(updated.ClusterIPs)) {
		if stored.ClusterIPs[i] != updated.ClusterIPs[i] {
			conflicts = append(conflicts, cannotChange(clusterIPsField, updated.ClusterIPs[i], stored.ClusterIPs[i]))
			break
		}
	}
	storedFamily := first(stored.IPFamilies)
	family := first(updated.IPFamilies)
	if !isHeadless(stored) && storedFamily != "" && family != storedFamily {
		conflicts = append(conflicts, cannotChange(familiesField, family, string(storedFamily)))
	}
	return conflicts
}

// policyConflicts finds lists whose length does not fit the IP family policy.
func policyConflicts(stored, updated *corev1.ServiceSpec) field.ErrorList {
	policy := familyPolicy(updated)
	isSingleStack := policy == corev1.IPFamilyPolicySingleStack
	// Under SingleStack the server trims a pair that is unchanged, and refuses any other.
	hasNewPair := isNewPair(stored.ClusterIPs, updated.ClusterIPs) || isNewPair(stored.IPFamilies, updated.IPFamilies)
	hasFewer := len(updated.ClusterIPs) < len(stored.ClusterIPs) || len(updated.IPFamilies) < len(stored.IPFamilies)

	var detail string
	switch {
	case isSingleStack && hasNewPair:
		detail = "two cluster IPs or families need PreferDualStack or RequireDualStack; set one of those"
	case !isSingleStack && hasFewer:
		detail = "there are fewer cluster IPs or families than are stored; list both, or set SingleStack"
	default:
		return nil
	}
	return field.ErrorList{field.Invalid(field.NewPath(string(policyField)), policy, detail)}
}

func isNewPair[T comparable](stored, updated []T) bool {
	return len(updated) > 1 && !slices.Equal(updated, stored)
}
