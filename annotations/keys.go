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
	if prefix != "" {
		domain := strings.TrimSuffix(prefix, "/")
		if reasons := validation.IsDNS1123Subdomain(strings.ToLower(domain)); len(reasons) > 0 {
			return nil, fault.Join(field.Invalid(field.NewPath("prefix"), prefix,
				"use a domain such as example.com: "+strings.Join(reasons, "; ")))
		}
		prefix = domain + "/"
	}
	if err := sizelimit.Check(in); err != nil || in == nil {
		return nil, fault.Join(err)
	}

	var errs []error
	out := make(map[string]string, len(in))
	for key, value := range in {
		full := key
		if !strings.Contains(key, "/") {
			full = prefix + key
		}
		if other, ok := in[full]; ok && other != value {
			errs = append(errs, field.Invalid(fault.Annotation(full), key,
				fmt.Sprintf("collides with %q, which has another value; keep one of the two keys", full)))
		}
		out[full] = value
	}
	if err := fault.Join(append(errs, Validate(out))...); err != nil {
		return nil, err
	}
	return out, nil
}

// Validate gives the API server's verdict on the keys and the total size.
// Unlike a label key, an annotation key may have capitals in its prefix.
func Validate(in map[string]string) error {
	if err := sizelimit.Check(in); err != nil {
		return fault.Join(err)
	}
	var errs []error
	for key := range in {
		if err := ownership.CheckKey(key); err != nil {
			errs = append(errs, err)
		}
	}
	return fault.Join(errs...)
}
