package noclobber

import (
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/noclobber/noclobber/internal/fault"
)

// NotOwnedError is the refusal to change what a person or another owner set.
// Find it with errors.As. For errors.Is it is annotations.ErrNotOwned.
type NotOwnedError struct {
	// Owner is the other owner's name, or the first of several. It is empty if
	// a person, or a tool that keeps no record, set the field.
	Owner string
	// Err names the field and the remedy.
	Err *field.Error
}

func (e *NotOwnedError) Error() string { return e.Err.Error() }

// Unwrap returns Err.
func (e *NotOwnedError) Unwrap() error { return e.Err }

// Is reports whether target is annotations.ErrNotOwned.
func (e *NotOwnedError) Is(target error) bool { return target == fault.ErrNotOwned }
