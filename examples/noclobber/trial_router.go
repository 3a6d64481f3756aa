package main

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	library "github.com/noclobber/noclobber"
)

// A router takes one block of a Rollout through its steps, on copies of the
// objects. Each call starts from what the calls before it have written.
type router interface {
	setWeights(wanted stepWeights) ([]library.Finding, error)
	setHeaderRoute(route *headerRoute) ([]library.Finding, error)
	// tryAbort writes nothing, so that the steps can go on.
	tryAbort() []library.Finding
	// store puts the objects, as they are at this step, into the inventory.
	store()
}

// stepWeights is what a step asks for. The stable Service gets the rest.
type stepWeights struct {
	canary      int32
	experiments []experimentWeight
}

type experimentWeight struct {
	service string
	weight  int32
}

// object is an Ingress or a route.
type object interface {
	metav1.Object
	runtime.Object
}

// isSameObject compares kinds only where both have one. A canary that the library builds has none.
func isSameObject(a, b object) bool {
	kindOfA := a.GetObjectKind().GroupVersionKind().Kind
	kindOfB := b.GetObjectKind().GroupVersionKind().Kind
	isSameKind := kindOfA == kindOfB || kindOfA == "" || kindOfB == ""
	return isSameKind && a.GetNamespace() == b.GetNamespace() && a.GetName() == b.GetName()
}

// applyUpdates replaces the objects in live that have an update.
func applyUpdates[T object](live, updates []T) {
	for _, update := range updates {
		for i, old := range live {
			if isSameObject(old, update) {
				live[i] = update
			}
		}
	}
}

// heldObjects are the objects of a Router that only updates, as they are at the present step.
type heldObjects[T object] struct {
	manifests []*manifest[T]
	live      []T // one for each of manifests
}

func (h *heldObjects[T]) store() {
	for i, m := range h.manifests {
		m.object = h.live[i]
	}
}
