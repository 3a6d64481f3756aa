package svcfields

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/noclobber/noclobber/annotations"
	"github.com/noclobber/noclobber/internal/fault"
	"github.com/noclobber/noclobber/internal/owner"
	"github.com/noclobber/noclobber/internal/ownership"
	"github.com/noclobber/noclobber/internal/record"
)

// Merge returns stored with desired's spec and metadata, ready for an Update.
// The spec is filled as by [PreserveImmutableFields], whose conflicts are the
// error. Annotations, labels and selector keys are merged as by
// [annotations.Merge]. Finalizers and owner references are added, never removed.
// changed is false when the API server would store the same object, defaults
// included.
//
// With stored nil, the result is the Service to create. Create it that way, so
// that its keys are recorded as the owner's.
func Merge(stored, desired *corev1.Service, o annotations.Options) (merged *corev1.Service, changed bool, err error) {
	if desired == nil {
		return nil, false, fault.Join(field.Required(field.NewPath("desired"), "pass a Service, not nil"))
	}
	var errs []error
	spec := desired.Spec.DeepCopy()
	if stored == nil {
		merged = desired.DeepCopy()
		merged.Annotations, merged.Labels, merged.Spec.Selector = nil, nil, nil
	} else {
		merged = stored.DeepCopy()
		errs = append(errs, checkSameObject(stored, desired), fault.List(preserve(&stored.Spec, spec).Conflicts), addReferences(merged, desired))
	}

	// A desired Service that began as a copy of the stored one has its record.
	wanted := maps.Clone(desired.Annotations)
	maps.DeleteFunc(wanted, func(key, _ string) bool { return strings.HasPrefix(key, record.Prefix) })
	keys, _, err := ownership.Merger{Owner: o.Owner, Force: o.Force, WithSelector: true}.Merge(
		ownership.Maps{Annotations: merged.Annotations, Labels: merged.Labels, Selector: merged.Spec.Selector},
		ownership.Maps{Annotations: wanted, Labels: desired.Labels, Selector: desired.Spec.Selector})
	if err := fault.In("Service", merged.Namespace, merged.Name, append(errs, err)...); err != nil {
		return nil, false, err
	}
	merged.Spec = *spec
	merged.Annotations, merged.Labels, merged.Spec.Selector = keys.Annotations, keys.Labels, keys.Selector

	if stored != nil && equality.Semantic.DeepEqual(&merged.ObjectMeta, &stored.ObjectMeta) &&
		equality.Semantic.DeepEqual(asStored(&merged.Spec), asStored(&stored.Spec)) {
		return stored, false, nil
	}
	return merged, true, nil
}

func checkSameObject(stored, desired *corev1.Service) error {
	differ := func(a, b string) bool { return a != "" && b != "" && a != b }
	if differ(stored.Name, desired.Name) || differ(stored.Namespace, desired.Namespace) {
		return field.Invalid(field.NewPath("metadata", "name"), desired.Namespace+"/"+desired.Name, "desired is another Service; pass the one that is stored under its name")
	}
	return nil
}

func addReferences(merged, desired *corev1.Service) error {
	for _, finalizer := range desired.Finalizers {
		// The API server refuses a new finalizer once deletion has begun.
		if merged.DeletionTimestamp == nil && !slices.Contains(merged.Finalizers, finalizer) {
			merged.Finalizers = append(merged.Finalizers, finalizer)
		}
	}
	for _, ref := range desired.OwnerReferences {
		if other := metav1.GetControllerOfNoCopy(merged); other != nil && other.UID != ref.UID && valueOf(ref.Controller) {
			return owner.NotOwned(owner.Nobody, field.NewPath("metadata", "ownerReferences"),
				"%s %q controls the Service; remove that reference, or use another Service", other.Kind, other.Name)
		}
		if i := slices.IndexFunc(merged.OwnerReferences, func(r metav1.OwnerReference) bool { return r.UID == ref.UID }); i >= 0 {
			merged.OwnerReferences[i] = *ref.DeepCopy()
		} else {
			merged.OwnerReferences = append(merged.OwnerReferences, *ref.DeepCopy())
		}
	}
	return nil
}
