package svcfields

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/noclobber/noclobber/annotations"
	"github.com/noclobber/noclobber/internal/fault"
	"github.com/noclobber/noclobber/internal/ownership"
	"github.com/noclobber/noclobber/internal/sizelimit"
)

// MergeFields is [Merge] for a Service whose spec other people edit too. An
// optional spec field that desired omits stays, unless this owner set it or it
// no longer applies, as loadBalancerSourceRanges after a change to ClusterIP.
// A zero value or an empty list counts as omitted.
//
// If a person or another owner gave a field another value, the error is
// [annotations.ErrNotOwned], unless Force is set. A default of the API server
// is nobody's. The owners are kept in the annotation [RecordKey]. A field that
// is not recorded there counts as a person's, also if [Merge] wrote it.
//
// What [PreserveImmutableFields] fills stays even if this owner set it and then
// omits it: the class, addresses, IP families and their policy, and node ports.
//
// The type and the ports are always desired's. So a second controller of one
// Service must copy them from stored.
//
// With stored nil, the result is the Service to create. Create it that way, so
// that its fields and keys are recorded as the owner's.
func MergeFields(stored, desired *corev1.Service, o annotations.Options) (merged *corev1.Service, changed bool, err error) {
	if desired == nil {
		return nil, false, nilDesiredError()
	}
	merged, metadataErr := mergeMetadata(stored, desired, o)
	live := stored
	if live == nil {
		live = &corev1.Service{}
	}
	claims, err := readClaims(live.Annotations)
	if err != nil {
		return mergeResult(stored, merged, metadataErr, err)
	}

	fields, ownershipErr := mergeOptionalFields(&live.Spec, &desired.Spec, claims, o)
	setOptionalFields(&merged.Spec, fields.Values)
	clearLapsedFields(live, desired, merged)
	var conflicts field.ErrorList
	if stored != nil {
		conflicts = preserveBesideOthers(&stored.Spec, &desired.Spec, &merged.Spec)
	}

	writeClaims(merged, claims, claimsOnStoredFields(fields.Claims, &merged.Spec))
	sizeErr := sizelimit.Check(merged.Annotations)
	return mergeResult(stored, merged, metadataErr, ownershipErr, fault.List(conflicts), sizeErr)
}

// mergeOptionalFields merges the optional fields as if they were the keys of a map.
func mergeOptionalFields(stored, desired *corev1.ServiceSpec, claims ownership.Claims, o annotations.Options) (ownership.Section, error) {
	headless := isHeadless(stored) || isHeadless(desired)
	live := ownership.Section{
		Values:    optionalFields(stored, headless),
		Claims:    claims,
		PathOf:    func(name string) *field.Path { return field.NewPath("spec", name) },
		Defaults:  defaultFields(stored),
		Permanent: []string{"ipFamilies", "ipFamilyPolicy"},
	}
	wanted := optionalFields(desired, headless)
	merged, _, err := ownership.Merger{Owner: o.Owner, Force: o.Force}.MergeSection(live, wanted)
	return merged, err
}

// preserveBesideOthers fills merged as [preserve] does, except that it releases
// node ports only if desired itself turns their allocation off. Someone else who
// does that may want to keep the ports that the Service has.
func preserveBesideOthers(stored, desired, merged *corev1.ServiceSpec) field.ErrorList {
	allocation := merged.AllocateLoadBalancerNodePorts
	merged.AllocateLoadBalancerNodePorts = desired.AllocateLoadBalancerNodePorts
	_, conflicts := preserve(stored, merged)
	merged.AllocateLoadBalancerNodePorts = allocation
	return conflicts
}

// claimsOnStoredFields leaves out the claims on fields that the API server will
// not store. Two owners would take turns to claim such a field, without end.
func claimsOnStoredFields(claims ownership.Claims, spec *corev1.ServiceSpec) ownership.Claims {
	kept := ownership.Claims{}
	for name := range optionalFields(asStored(spec), isHeadless(spec)) {
		claim, claimed := claims[name]
		if claimed {
			kept[name] = claim
		}
	}
	return kept
}
