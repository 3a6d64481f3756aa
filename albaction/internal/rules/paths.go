package rules

import (
	"slices"

	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"
)

// Path is one path of a rule.
type Path = networkingv1.HTTPIngressPath

// A Rewrite returns a rule's new paths. It does not modify its argument, and
// the result may share memory with it.
type Rewrite func(paths []Path) []Path

// Placement says which header routes stand ahead of the paths of a base action.
type Placement struct {
	Base string
	// Routes get a copy of each path of Base, in this order.
	Routes []string
	// Later are other routes on Base. Their copies stay between those of Routes and Base.
	Later []string
}

// Insert is the [Rewrite] that adds the copies.
func (p Placement) Insert(paths []Path) []Path {
	var result []Path
	for _, path := range paths {
		if actionOf(path.Backend.Service) == p.Base {
			result = slices.Insert(result, p.insertionPoint(result, path), p.copies(path)...)
		}
		result = append(result, path)
	}
	return result
}

// insertionPoint steps back over the copies of base that the later routes have.
func (p Placement) insertionPoint(before []Path, base Path) int {
	index := len(before)
	for index > 0 {
		previous := before[index-1]
		if !slices.Contains(p.Later, actionOf(previous.Backend.Service)) || !sameMatch(previous, base) {
			break
		}
		index--
	}
	return index
}

func (p Placement) copies(base Path) []Path {
	copies := make([]Path, len(p.Routes))
	for i, route := range p.Routes {
		copies[i] = *base.DeepCopy()
		copies[i].Backend.Service.Name = route
	}
	return copies
}

// Without takes out every path that uses one of the actions.
func Without(actions sets.Set[string]) Rewrite {
	return func(paths []Path) []Path {
		return slices.DeleteFunc(slices.Clone(paths), func(path Path) bool {
			return actions.Has(actionOf(path.Backend.Service))
		})
	}
}

// WithoutCopies takes out the paths of a route that copy a path of base in the same rule.
func WithoutCopies(route, base string) Rewrite {
	return func(paths []Path) []Path {
		return slices.DeleteFunc(slices.Clone(paths), func(path Path) bool {
			isOriginal := func(other Path) bool { return actionOf(other.Backend.Service) == base && sameMatch(path, other) }
			return actionOf(path.Backend.Service) == route && slices.ContainsFunc(paths, isOriginal)
		})
	}
}

// SamePaths reports whether a [Rewrite] changed nothing.
func SamePaths(a, b []Path) bool {
	return slices.EqualFunc(a, b, func(x, y Path) bool {
		return sameMatch(x, y) && actionOf(x.Backend.Service) == actionOf(y.Backend.Service)
	})
}

func sameMatch(a, b Path) bool { return a.Path == b.Path && ptr.Equal(a.PathType, b.PathType) }
