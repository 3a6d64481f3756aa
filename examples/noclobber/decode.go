package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/util/validation/field"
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
	errs = append(errs, d.explain(err))
	for _, unknown := range unknownFields {
		var fieldErr strictjson.FieldError
		if errors.As(unknown, &fieldErr) && isStrict(fieldErr.FieldPath()) {
			errs = append(errs, unknown)
		}
	}
	return d.fault(errors.Join(errs...))
}

// peek fills as much of object as it can. It is for a document that the command
// only consults, so that its faults do not stop the job.
func (d *document) peek(object any) {
	_ = strictjson.UnmarshalCaseSensitivePreserveInts(d.raw, object)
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

// explain adds the remedy to an error about a value's type.
func (d *document) explain(err error) error {
	var mismatch *json.UnmarshalTypeError
	if !errors.As(err, &mismatch) {
		return err
	}
	isNumber := mismatch.Type.Kind() == reflect.Int32 || mismatch.Type.Kind() == reflect.Int64
	if mismatch.Value == "string" && isNumber {
		return fmt.Errorf("%w; write a number, without quotes", err)
	}
	if mismatch.Type.Kind() != reflect.String {
		return err
	}

	var value any
	d.peek(&value)
	unquoted := findUnquoted(value, d.node, nil, strings.Split(mismatch.Field, "."))
	if len(unquoted) == 0 {
		return err
	}
	return errors.Join(unquoted...)
}

// findUnquoted returns an error for each value that should be text and is not.
// fields leads to those values. It comes from the JSON decoder, which leaves out
// the indexes of lists and the keys of maps such as annotations.
func findUnquoted(value any, node *yaml.Node, path *field.Path, fields []string) []error {
	var errs []error
	switch typed := value.(type) {
	case []any:
		for i, inner := range typed {
			errs = append(errs, findUnquoted(inner, element(node, i), path.Index(i), fields)...)
		}
	case map[string]any:
		nodes := members(node)
		if len(fields) > 0 {
			name := fields[0]
			return findUnquoted(typed[name], nodes[name], path.Child(name), fields[1:])
		}
		for _, key := range slices.Sorted(maps.Keys(typed)) {
			errs = append(errs, needQuotes(typed[key], nodes[key], path.Key(key))...)
		}
	default:
		if len(fields) == 0 {
			return needQuotes(value, node, path)
		}
	}
	return errs
}

func needQuotes(value any, node *yaml.Node, path *field.Path) []error {
	var readAs string
	switch value.(type) {
	case nil, string:
		return nil
	case bool:
		readAs = "a boolean"
	case int64, float64:
		readAs = "a number"
	default:
		readAs = "a map or a list"
	}
	err := fmt.Errorf("%s: the value is read as %s, and must be text; add quotes", path, readAs)
	if node != nil {
		err = fmt.Errorf("line %d: %w", node.Line, err)
	}
	return []error{err}
}
