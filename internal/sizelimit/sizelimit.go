// Package sizelimit holds the API server's limit on the size of an object's annotations.
package sizelimit

import (
	"fmt"

	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// MaxBytes is the limit on all of an object's annotations together.
const MaxBytes = apivalidation.TotalAnnotationSizeLimitB

// Size counts annotations as the API server does.
func Size(annotations map[string]string) int {
	size := 0
	for key, value := range annotations {
		size += len(key) + len(value)
	}
	return size
}

// Check refuses annotations that the API server would find too large.
func Check(annotations map[string]string) error {
	size := Size(annotations)
	if size > MaxBytes {
		return TooLarge(field.NewPath("metadata", "annotations"), size)
	}
	return nil
}

// TooLarge is the error for annotations of size bytes.
func TooLarge(path *field.Path, size int) error {
	err := field.TooLong(path, "", MaxBytes)
	err.Detail = fmt.Sprintf("%d bytes exceed the limit of %d (256 KiB) for an object's annotations; shorten or remove some", size, MaxBytes)
	return err
}
