package svcfields

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/noclobber/noclobber/annotations"
	"github.com/noclobber/noclobber/internal/fault"
)

// Merge returns stored with desired's spec and metadata, ready for an Update.
// The spec is filled as by [PreserveImmutableFields], whose conflicts are the
// error. Annotations, labels and selector keys are merged as by
// [annotations.Merge]. Finalizers and owner references are added, never removed.
// changed is false when the API server would store the same object, defaults
// included.
//
// Warning: Merge takes the whole spec from desired, so it removes the spec
// fields that other people added. Without their loadBalancerSourceRanges, a load
// balancer is open to everyone. [MergeFields] keeps such fields.
//
// With stored nil, the result is the Service to create. Create it that way, so
// that its keys are recorded as the owner's.
func Merge(stored, desired *corev1.Service, o annotations.Options) (merged *corev1.Service, changed bool, err error) {
	if desired == nil {
		return nil, false, nilDesiredError()
	}
	merged, metadataErr := mergeMetadata(stored, desired, o)
	var conflicts field.ErrorList
	if stored != nil {
		_, conflicts = preserve(&stored.Spec, &merged.Spec)
	}
	return mergeResult(stored, merged, metadataErr, fault.List(conflicts))
}

func nilDesiredError() error {
	return fault.Join(field.Required(field.NewPath("desired"), "pass a Service, not nil"))
}

// mergeResult returns the errors under the Service's name if there are any,
// stored itself if a write would change nothing, and otherwise merged.
func mergeResult(stored, merged *corev1.Service, errs ...error) (result *corev1.Service, changed bool, err error) {
	err = fault.In("Service", merged.Namespace, merged.Name, errs...)
	if err != nil {
		return nil, false, err
	}
	if stored != nil && sameOnceStored(stored, merged) {
		return stored, false, nil
	}
	return merged, true, nil
}

func sameOnceStored(a, b *corev1.Service) bool {
	return equality.Semantic.DeepEqual(&a.ObjectMeta, &b.ObjectMeta) &&
		equality.Semantic.DeepEqual(asStored(&a.Spec), asStored(&b.Spec))
}
