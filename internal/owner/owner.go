// Package owner checks owners' names, and words the refusal to change what
// someone else owns.
package owner

import (
	"fmt"
	"unicode/utf8"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/noclobber/noclobber"
)

// CheckName refuses a name that a record cannot hold. fieldName is the
// argument that the name came from.
func CheckName(fieldName, name string) error {
	if name == "" {
		return field.Required(field.NewPath(fieldName), "name the owner, such as the rollout")
	}
	if !utf8.ValidString(name) {
		return field.Invalid(field.NewPath(fieldName), name, "use valid UTF-8")
	}
	return nil
}

// Nobody stands in for an owner's name when a person, or a tool that keeps no
// record, set the field.
const Nobody = ""

// NotOwned is the refusal to change a field that belongs to the owner called other.
func NotOwned(other string, path *field.Path, format string, args ...any) error {
	return &noclobber.NotOwnedError{Owner: other, Err: field.Forbidden(path, fmt.Sprintf(format, args...))}
}
