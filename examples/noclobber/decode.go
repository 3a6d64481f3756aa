package main

import (
	"cmp"
	"errors"
	"reflect"

	strictjson "sigs.k8s.io/json"
)

// decode fills object as kubectl's strict validation would. It refuses a
// repeated key, a value of the wrong type and an unknown field.
func (d *document) decode(object any) error {
	return d.decodePart(object, func(string) bool { return true })
}

// decodePart is decode for an object that has only some of the document's
// fields. An unknown field is refused only if isStrict is true for its path.
func (d *document) decodePart(object any, isStrict func(path string) bool) error {
	errs := []error{d.repeatedKeys()}
	unknownFields, err := strictjson.UnmarshalStrict(d.raw, object, strictjson.DisallowUnknownFields)
	if err != nil {
		errs = append(errs, cmp.Or(d.wrongValues(reflect.TypeOf(object).Elem()), err))
	}
	for _, unknown := range unknownFields {
		var fieldErr strictjson.FieldError
		if errors.As(unknown, &fieldErr) && isStrict(fieldErr.FieldPath()) {
			errs = append(errs, unknown)
		}
	}
	return d.fault(errors.Join(errs...))
}

// peek fills as much of object as it can, and reports whether every value had
// the right type. It is for a document whose faults must not stop the job.
func (d *document) peek(object any) bool {
	return strictjson.UnmarshalCaseSensitivePreserveInts(d.raw, object) == nil
}

// repeatedKeys returns an error for each key that a map of the document has twice.
func (d *document) repeatedKeys() error {
	if d.node != nil {
		return errors.Join(repeatsUnder(d.node)...)
	}
	var value any
	repeats, err := strictjson.UnmarshalStrict(d.raw, &value, strictjson.DisallowDuplicateFields)
	return errors.Join(append(repeats, err)...)
}
