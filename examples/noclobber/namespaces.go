package main

import "slices"

// byNamespace holds values by the namespace of their manifests. A manifest
// without a namespace goes wherever it is applied, so it may meet any other.
type byNamespace[T any] struct {
	all    []T
	values map[string][]T
}

func (b *byNamespace[T]) add(namespace string, value T) {
	if b.values == nil {
		b.values = map[string][]T{}
	}
	b.all = append(b.all, value)
	b.values[namespace] = append(b.values[namespace], value)
}

// visibleFrom returns the values that a manifest of this namespace may meet.
// The caller must not change the list.
func (b *byNamespace[T]) visibleFrom(namespace string) []T {
	switch {
	case b == nil:
		return nil
	case namespace == "":
		return b.all
	case len(b.values[""]) == 0:
		return b.values[namespace]
	default:
		return slices.Concat(b.values[namespace], b.values[""])
	}
}
