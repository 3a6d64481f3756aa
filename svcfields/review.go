package svcfields

import (
	"cmp"
	"fmt"

	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/utils/ptr"
)

// maxObjectBytes is twice the largest request that the API server accepts.
const maxObjectBytes = 6 << 20

// Review answers a mutating webhook's request. It always allows. For an update
// of a Service it patches the spec fields that [PreserveImmutableFields] fills,
// and nothing else: restoring a finalizer would block deletion. Conflicts, and
// objects that cannot be read, become warnings.
func Review(req *admissionv1.AdmissionRequest) *admissionv1.AdmissionResponse {
	response := &admissionv1.AdmissionResponse{Allowed: true}
	if req == nil {
		return response
	}
	response.UID = req.UID
	if req.Operation != admissionv1.Update || req.SubResource != "" || !isService(req) {
		return response
	}

	stored, storedErr := decodeSpec("oldObject", req.OldObject.Raw)
	updated, updatedErr := decodeSpec("object", req.Object.Raw)
	err := cmp.Or(storedErr, updatedErr)
	if err != nil {
		response.Warnings = []string{"noclobber preserved nothing: " + err.Error()}
		return response
	}

	fills, conflicts := preserve(stored, updated)
	for _, conflict := range conflicts {
		response.Warnings = append(response.Warnings, conflict.Error())
	}
	if len(fills) > 0 {
		response.Patch = encodePatch(fills, updated)
		response.PatchType = ptr.To(admissionv1.PatchTypeJSONPatch)
	}
	return response
}

// isService rules out other kinds, and other groups' Services such as Knative's.
func isService(req *admissionv1.AdmissionRequest) bool {
	inCoreGroup := req.Kind.Group == "" && req.Resource.Group == ""
	kindFits := req.Kind.Kind == "Service" || req.Kind.Kind == ""
	resourceFits := req.Resource.Resource == "services" || req.Resource.Resource == ""
	return inCoreGroup && kindFits && resourceFits
}

func decodeSpec(name string, raw []byte) (*corev1.ServiceSpec, error) {
	if len(raw) > maxObjectBytes {
		return nil, fmt.Errorf("%s has %d bytes, more than the limit of %d", name, len(raw), maxObjectBytes)
	}
	var service struct {
		Spec *corev1.ServiceSpec `json:"spec"`
	}
	err := json.Unmarshal(raw, &service)
	if err != nil {
		return nil, fmt.Errorf("%s is not a Service: %w", name, err)
	}
	if service.Spec == nil {
		return nil, fmt.Errorf("%s has no spec", name)
	}
	return service.Spec, nil
}
