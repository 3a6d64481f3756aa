package main

import (
	"fmt"
	"iter"
	"slices"

	"go.yaml.in/yaml/v3"
)

// The functions here look into YAML as it was written. Each takes a nil node,
// which is what a JSON document has, for one with nothing in it.

const mergeTag = "!!merge"

// resolve returns the node that an alias stands for, or else node itself.
func resolve(node *yaml.Node) *yaml.Node {
	if node != nil && node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

// pairs yields the keys and values of a map as written, with repeats and << keys.
func pairs(node *yaml.Node) iter.Seq2[*yaml.Node, *yaml.Node] {
	return func(yield func(key, value *yaml.Node) bool) {
		mapping := resolve(node)
		if mapping == nil || mapping.Kind != yaml.MappingNode {
			return
		}
		for pair := range slices.Chunk(mapping.Content, 2) {
			if !yield(resolve(pair[0]), resolve(pair[1])) {
				return
			}
		}
	}
}

// members returns the values of a map by key, with those that << merges in.
// As in kubectl and Helm, what comes later wins.
func members(node *yaml.Node) map[string]*yaml.Node {
	found := map[string]*yaml.Node{}
	addMembers(found, node)
	return found
}

func addMembers(found map[string]*yaml.Node, node *yaml.Node) {
	for key, value := range pairs(node) {
		switch {
		case key.Tag != mergeTag:
			found[key.Value] = value
		case value.Kind == yaml.SequenceNode:
			// In a list of maps to merge, the first one wins.
			for _, merged := range slices.Backward(value.Content) {
				addMembers(found, merged)
			}
		default:
			addMembers(found, value)
		}
	}
}

// member follows keys through nested maps. It returns nil if one is missing.
// The Value of a scalar is its text as written, such as 0443.
func member(node *yaml.Node, keys ...string) *yaml.Node {
	for _, key := range keys {
		node = members(node)[key]
	}
	return node
}

// element returns an element of a list, or nil.
func element(node *yaml.Node, index int) *yaml.Node {
	list := resolve(node)
	if list == nil || list.Kind != yaml.SequenceNode || index >= len(list.Content) {
		return nil
	}
	return resolve(list.Content[index])
}

// A repeatedKey is a key that one map has twice, so that a value is lost.
type repeatedKey struct {
	key             string
	line, firstLine int
}

func (r repeatedKey) Error() string {
	return fmt.Sprintf("line %d: the key %q is repeated from line %d; remove one, or put --- between two manifests", r.line, r.key, r.firstLine)
}

// repeatsIn returns the first repeat of each key in one map. The library's own
// checks do not serve: version 2 refuses a key that overrides a merged one, and
// version 3 compares every two keys and reports every pair.
func repeatsIn(node *yaml.Node) []repeatedKey {
	var repeats []repeatedKey
	lines := map[string][]int{}
	for key := range pairs(node) {
		earlier := lines[key.Value]
		if len(earlier) == 1 && key.Tag != mergeTag {
			repeats = append(repeats, repeatedKey{key: key.Value, line: key.Line, firstLine: earlier[0]})
		}
		lines[key.Value] = append(earlier, key.Line)
	}
	return repeats
}

// repeatsUnder returns the repeated keys of every map in node.
func repeatsUnder(node *yaml.Node) []error {
	var errs []error
	for _, repeat := range repeatsIn(node) {
		errs = append(errs, repeat)
	}
	for _, child := range resolve(node).Content {
		errs = append(errs, repeatsUnder(child)...)
	}
	return errs
}
