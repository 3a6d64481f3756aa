package svcfields

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/noclobber/noclobber/internal/jsonedit"
	"github.com/noclobber/noclobber/internal/ownership"
	"github.com/noclobber/noclobber/internal/record"
)

// RecordKey is the annotation in which [MergeFields] records who set which spec field.
const RecordKey = "noclobber/service"

// A specRecord is the content of the annotation. Its format is stored on users'
// objects: see docs/records.md.
type specRecord struct {
	Spec ownership.Claims `json:"spec"`
	record.Header
}

func readClaims(annotations map[string]string) (ownership.Claims, error) {
	text, exists := annotations[RecordKey]
	if !exists {
		return nil, nil
	}
	content, err := record.Read[specRecord](RecordKey, text)
	if err != nil {
		return nil, err
	}
	if !content.Spec.Complete() {
		return nil, record.Unreadable(RecordKey, "an entry lacks its hash or owners")
	}
	return content.Spec, nil
}

// writeClaims changes the record of service from oldClaims to claims. The record
// goes away with its last claim.
func writeClaims(service *corev1.Service, oldClaims, claims ownership.Claims) {
	if equality.Semantic.DeepEqual(oldClaims, claims) {
		return
	}
	if len(claims) == 0 {
		delete(service.Annotations, RecordKey)
		return
	}
	text := jsonedit.Encode(specRecord{Spec: claims, Header: record.Header{Version: record.Version}})
	metav1.SetMetaDataAnnotation(&service.ObjectMeta, RecordKey, text)
}
