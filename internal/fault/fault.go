// Package fault gives the library's errors their one shape: every cause,
// sorted, each under the name of its object.
package fault

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"
)

// ErrNotOwned is published as annotations.ErrNotOwned.
var ErrNotOwned = errors.New("owned by someone else")

// Join is errors.Join with nested joins flattened, repeats dropped and the
// causes sorted.
func Join(errs ...error) error {
	type cause struct {
		text string
		err  error
	}
	var causes []cause
	for _, err := range Causes(errs...) {
		causes = append(causes, cause{err.Error(), err})
	}
	slices.SortStableFunc(causes, func(a, b cause) int { return strings.Compare(a.text, b.text) })
	var sorted []error
	for i, c := range causes {
		if i == 0 || c.text != causes[i-1].text {
			sorted = append(sorted, c.err)
		}
	}
	return errors.Join(sorted...)
}

// joinType is the type of errors.Join's results.
var joinType = reflect.TypeOf(errors.Join(ErrNotOwned))

// Causes flattens the results of errors.Join and drops nil errors. Any other
// error that wraps several stays whole, since it may add words of its own.
func Causes(errs ...error) []error {
	var causes []error
	for _, err := range errs {
		joined, isJoined := err.(interface{ Unwrap() []error })
		if isJoined && reflect.TypeOf(err) == joinType {
			causes = append(causes, Causes(joined.Unwrap()...)...)
		} else if err != nil {
			causes = append(causes, err)
		}
	}
	return causes
}

// List joins a list from apimachinery's validation.
func List(list field.ErrorList) error {
	errs := make([]error, len(list))
	for i, err := range list {
		errs[i] = err
	}
	return Join(errs...)
}

// Object names an object as errors and findings do, such as "Ingress store/shop".
func Object(kind, namespace, name string) string {
	if namespace != "" {
		name = namespace + "/" + name
	}
	return strings.TrimSpace(kind + " " + name)
}

// In is Join with the object's name ahead of each cause that has none yet.
func In(kind, namespace, name string, errs ...error) error {
	causes := Causes(errs...)
	if len(causes) == 0 {
		return nil
	}
	return InObject(Object(kind, namespace, name), causes...)
}

// InObject is [In] for a name that [Object] made.
func InObject(object string, errs ...error) error {
	causes := Causes(errs...)
	for i, err := range causes {
		if !errors.As(err, new(objectError)) {
			causes[i] = objectError{object, err}
		}
	}
	return Join(causes...)
}

// An objectError is a cause under the name of its object.
type objectError struct {
	object string
	err    error
}

func (e objectError) Error() string { return e.object + ": " + e.err.Error() }
func (e objectError) Unwrap() error { return e.err }

// Mark makes errors.Is find sentinel in err.
func Mark(sentinel error, err *field.Error) error { return markedError{sentinel, err} }

type markedError struct {
	sentinel error
	err      *field.Error
}

func (e markedError) Error() string        { return e.err.Error() }
func (e markedError) Unwrap() error        { return e.err }
func (e markedError) Is(target error) bool { return target == e.sentinel }

// Invalid is field.Invalid for a value that is too long or too private to repeat.
func Invalid(path *field.Path, format string, args ...any) *field.Error {
	return field.Invalid(path, field.OmitValueType{}, fmt.Sprintf(format, args...))
}

// Annotation is the path of one annotation.
func Annotation(key string) *field.Path {
	return field.NewPath("metadata", "annotations").Key(key)
}
