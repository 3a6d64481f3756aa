package annotations

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/noclobber/noclobber/internal/fault"
	"github.com/noclobber/noclobber/internal/ownership"
	"github.com/noclobber/noclobber/internal/sizelimit"
)

// PrefixAnnotations returns a copy of in whose bare keys begin with prefix and
// a slash. Keys that have a slash stay as they are, and an empty prefix adds
// nothing. The prefix may end in one slash.
//
// It is an error if two keys become one with different values, or if the
// result does not pass [Validate].
func PrefixAnnotations(prefix string, in map[string]string) (map[string]string, error) {
	prefix, err := withSlash(prefix)
	if err != nil {
		return nil, fault.Join(err)
	}
	err = sizelimit.Check(in)
	if err != nil {
		return nil, fault.Join(err)
	}
	if in == nil {
		return nil, nil
	}

	var errs []error
	prefixed := make(map[string]string, len(in))
	for key, value := range in {
		fullKey := key
		if !strings.Contains(key, "/") {
			fullKey = prefix + key
		}
		otherValue, exists := in[fullKey]
		if exists && otherValue != value {
			detail := fmt.Sprintf("collides with %q, which has another value; keep one of the two keys", fullKey)
			errs = append(errs, field.Invalid(fault.Annotation(fullKey), key, detail))
		}
		prefixed[fullKey] = value
	}
	errs = append(errs, Validate(prefixed))
	err = fault.Join(errs...)
	if err != nil {
		return nil, err
	}
	return prefixed, nil
}

// withSlash checks a prefix and ends it in one slash. An empty prefix stays empty.
func withSlash(prefix string) (string, error) {
	if prefix == "" {
		return "", nil
	}
	domain := strings.TrimSuffix(prefix, "/")
	reasons := validation.IsDNS1123Subdomain(strings.ToLower(domain))
	if len(reasons) > 0 {
		detail := "use a domain such as example.com: " + strings.Join(reasons, "; ")
		return "", field.Invalid(field.NewPath("prefix"), prefix, detail)
	}
	return domain + "/", nil
}

// Validate gives the API server's verdict on the keys and the total size.
// Unlike a label key, an annotation key may have capitals in its prefix.
func Validate(in map[string]string) error {
	err := sizelimit.Check(in)
	if err != nil {
		return fault.Join(err)
	}
	var errs []error
	for key := range in {
		err := ownership.CheckKey(key)
		if err != nil {
			errs = append(errs, err)
		}
	}
	return fault.Join(errs...)
}
