package main

import (
	"fmt"
	"maps"
	"regexp"
	"slices"

	"go.yaml.in/yaml/v3"
)

// A helmValue is one value in a values file, with its place there.
type helmValue struct {
	// path is dotted, such as admin.services. It is empty for the whole file.
	path  string
	depth int
	value any
	// written is the value as it is in the file. It is nil in a JSON file.
	written *yaml.Node

	parent *helmValue
	// children is nil unless the value is a map.
	children map[string]*helmValue
}

// readValues returns the whole document as a tree.
func readValues(d *document) (*helmValue, error) {
	var values map[string]any
	err := d.decode(&values)
	if err != nil {
		return nil, err
	}
	root := &helmValue{value: values, written: d.node}
	return root, d.wrap(root.addChildren())
}

func (v *helmValue) addChildren() error {
	fields, isMap := v.value.(map[string]any)
	if !isMap {
		return nil
	}
	if v.depth > maxDepth {
		return errTooDeep
	}
	v.children = map[string]*helmValue{}
	written := members(v.written)
	for key, value := range fields {
		child := &helmValue{path: key, depth: v.depth + 1, value: value, written: written[key], parent: v}
		if v.parent != nil {
			child.path = v.path + "." + key
		}
		v.children[key] = child
		err := child.addChildren()
		if err != nil {
			return err
		}
	}
	return nil
}

// at follows keys through nested maps. It returns nil if v is nil or a key is missing.
func (v *helmValue) at(keys ...string) *helmValue {
	for _, key := range keys {
		if v == nil {
			return nil
		}
		v = v.children[key]
	}
	return v
}

// asMap returns nil if v is nil or is not a map.
func (v *helmValue) asMap() map[string]any {
	if v == nil {
		return nil
	}
	fields, _ := v.value.(map[string]any)
	return fields
}

// isBlank reports whether the value is null, "" or an empty list.
func (v *helmValue) isBlank() bool {
	list, isList := v.value.([]any)
	return v.value == nil || v.value == "" || (isList && len(list) == 0)
}

// find returns the values under v whose path matches, in the order of their
// keys. It does not look inside a match.
func (v *helmValue) find(matches func(path string) bool) []*helmValue {
	var found []*helmValue
	for _, key := range slices.Sorted(maps.Keys(v.children)) {
		child := v.children[key]
		if matches(child.path) {
			found = append(found, child)
		} else {
			found = append(found, child.find(matches)...)
		}
	}
	return found
}

var leadingZero = regexp.MustCompile(`^[-+]?0[0-9_]`)

// leadingZeros returns an error for each number in node that is written with a
// leading zero. Only the text shows it, because YAML reads 0443 as 291.
func leadingZeros(path string, node *yaml.Node) []error {
	if node == nil {
		return nil
	}
	isNumber := node.Tag == "!!int" || node.Tag == "!!float"
	if isNumber && leadingZero.MatchString(node.Value) {
		return []error{fmt.Errorf("line %d: %s: %s has a leading zero, which Helm takes for octal; remove the zero, or add quotes if it is text",
			node.Line, path, node.Value)}
	}

	var errs []error
	if node.Kind == yaml.SequenceNode {
		for i := range node.Content {
			errs = append(errs, leadingZeros(fmt.Sprintf("%s[%d]", path, i), element(node, i))...)
		}
	}
	fields := members(node)
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		errs = append(errs, leadingZeros(path+"."+key, fields[key])...)
	}
	return errs
}
