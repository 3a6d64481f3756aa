package main

import "slices"

// An index finds values by a key and by the namespace of their manifests. A
// manifest without a namespace goes wherever it is applied, so it may meet any other.
type index[T any] struct {
	inNamespace map[indexKey][]T
	anywhere    map[string][]T
}

type indexKey struct{ namespace, key string }

func (x *index[T]) add(namespace, key string, value T) {
	if x.anywhere == nil {
		x.inNamespace = map[indexKey][]T{}
		x.anywhere = map[string][]T{}
	}
	exact := indexKey{namespace, key}
	x.inNamespace[exact] = append(x.inNamespace[exact], value)
	x.anywhere[key] = append(x.anywhere[key], value)
}

// find returns the values of a key that a manifest of the namespace may meet.
func (x *index[T]) find(namespace, key string) []T {
	if namespace == "" {
		return slices.Clone(x.anywhere[key])
	}
	return slices.Concat(x.inNamespace[indexKey{namespace, key}], x.inNamespace[indexKey{"", key}])
}

// count returns the number of values that find would return, in constant time.
func (x *index[T]) count(namespace, key string) int {
	if namespace == "" {
		return len(x.anywhere[key])
	}
	return len(x.inNamespace[indexKey{namespace, key}]) + len(x.inNamespace[indexKey{"", key}])
}

// A manifest is a decoded object with the document that it came from.
type manifest[T any] struct {
	doc    *document
	object T
}

// A collection holds the manifests of one sort.
type collection[T any] struct {
	all         []*manifest[T]
	byName      index[*manifest[T]]
	byNamespace index[*manifest[T]] // its only key is ""
}

func (c *collection[T]) add(d *document, name string, object T) *manifest[T] {
	added := &manifest[T]{doc: d, object: object}
	c.all = append(c.all, added)
	c.byName.add(d.namespace, name, added)
	c.byNamespace.add(d.namespace, "", added)
	return added
}

// covers reports whether the collection has anything of the namespace. If not,
// the input does not show that one of the namespace's objects is missing.
func (c *collection[T]) covers(namespace string) bool {
	return c.byNamespace.count(namespace, "") > 0
}

// named returns the manifests that the document means by these names. Files
// for several environments repeat their names, so its own file comes first.
func (c *collection[T]) named(from *document, names ...string) []*manifest[T] {
	var found []*manifest[T]
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		candidates := c.byName.find(from.namespace, name)
		isInOtherFile := func(m *manifest[T]) bool { return m.doc.source != from.source }
		inOwnFile := slices.DeleteFunc(slices.Clone(candidates), isInOtherFile)
		if len(inOwnFile) > 0 {
			candidates = inOwnFile
		}
		found = append(found, candidates...)
	}
	return found
}

func objectsOf[T any](manifests []*manifest[T]) []T {
	objects := make([]T, len(manifests))
	for i, m := range manifests {
		objects[i] = m.object
	}
	return objects
}
