package ownership

import (
	"strings"

	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/noclobber/noclobber/internal/fault"
	"github.com/noclobber/noclobber/internal/record"
)

// CheckKey gives the API server's verdict on an annotation key. The server
// checks the key in lower case, so capitals are valid anywhere in it.
func CheckKey(key string) error {
	reasons := validation.IsQualifiedName(strings.ToLower(key))
	if len(reasons) == 0 {
		return nil
	}
	return field.Invalid(annotationsPath, key, "write the key as name or prefix/name: "+strings.Join(reasons, "; "))
}

// validate refuses what the API server would refuse, and the keys of records.
func validate(desired Maps) error {
	errs := []error{
		fault.List(metavalidation.ValidateLabels(desired.Labels, labelsPath)),
		fault.List(metavalidation.ValidateLabels(desired.Selector, selectorPath)),
	}
	for key := range desired.Annotations {
		errs = append(errs, CheckKey(key))
		if strings.HasPrefix(key, record.Prefix) {
			errs = append(errs, field.Forbidden(annotationsPath.Key(key), "noclobber keeps its records under this prefix; use another"))
		}
	}
	return fault.Join(errs...)
}
