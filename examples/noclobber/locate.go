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

// wrongValues returns an error, with its line and key, for each value that the
// target type cannot take. The decoder reports only the first such value, and
// not where it is. So each part of the document is decoded on its own.
func (d *document) wrongValues(target reflect.Type) error {
	whole := part{node: d.node}
	d.peek(&whole.value)
	whole.tryValue = func(value any) error {
		raw, err := json.Marshal(value)
		if err != nil {
			return err
		}
		return strictjson.UnmarshalCaseSensitivePreserveInts(raw, reflect.New(target).Interface())
	}
	return errors.Join(whole.wrongValues()...)
}

// A part is a value with its place in a document.
type part struct {
	value any
	node  *yaml.Node
	path  *field.Path
	// hasFreeKeys is true for a map such as annotations, whose keys are not field names.
	hasFreeKeys bool
	// tryValue decodes a document that has nothing but a value in this place.
	tryValue func(value any) error
}

func (p part) wrongValues() []error {
	err := p.tryValue(p.value)
	if err == nil {
		return nil
	}
	var errs []error
	for _, child := range p.children() {
		errs = append(errs, child.wrongValues()...)
	}
	if len(errs) > 0 {
		return errs
	}

	err = fmt.Errorf("%s: %w", p.path, explainMismatch(err))
	if p.node != nil {
		err = fmt.Errorf("line %d: %w", p.node.Line, err)
	}
	return []error{err}
}

// children returns the parts of a map or a list, unless no map or list belongs in this place.
func (p part) children() []part {
	switch typed := p.value.(type) {
	case map[string]any:
		if p.tryValue(map[string]any{}) == nil {
			return p.members(typed)
		}
	case []any:
		if p.tryValue([]any{}) == nil {
			return p.elements(typed)
		}
	}
	return nil
}

func (p part) members(values map[string]any) []part {
	nodes := members(p.node)
	var parts []part
	for _, key := range slices.Sorted(maps.Keys(values)) {
		path := p.path.Child(key)
		if p.hasFreeKeys {
			path = p.path.Key(key)
		}
		parts = append(parts, part{
			value:       values[key],
			node:        nodes[key],
			path:        path,
			hasFreeKeys: key == "labels" || key == "selector" || strings.HasSuffix(strings.ToLower(key), "annotations"),
			tryValue:    func(value any) error { return p.tryValue(map[string]any{key: value}) },
		})
	}
	return parts
}

func (p part) elements(values []any) []part {
	var parts []part
	for i, value := range values {
		parts = append(parts, part{
			value:    value,
			node:     element(p.node, i),
			path:     p.path.Index(i),
			tryValue: func(value any) error { return p.tryValue([]any{value}) },
		})
	}
	return parts
}

// jsonTypes words the decoder's names for the types of values.
var jsonTypes = map[string]string{"string": "text", "bool": "a boolean", "number": "a number", "array": "a list", "object": "a map"}

func explainMismatch(err error) error {
	var mismatch *json.UnmarshalTypeError
	if !errors.As(err, &mismatch) {
		return err
	}
	switch mismatch.Type.Kind() {
	case reflect.String:
		return fmt.Errorf("the value is read as %s, and must be text; add quotes", jsonTypes[mismatch.Value])
	case reflect.Int32, reflect.Int64:
		return fmt.Errorf("%w; write a whole number, without quotes", err)
	case reflect.Bool:
		return fmt.Errorf("the value is read as %s; write true or false, without quotes", jsonTypes[mismatch.Value])
	case reflect.Slice:
		return fmt.Errorf("the value is read as %s; write a list", jsonTypes[mismatch.Value])
	default:
		return fmt.Errorf("the value is read as %s; write a map of keys and values", jsonTypes[mismatch.Value])
	}
}
