package main

import (
	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/noclobber/noclobber"
)

// router is one of the library's Routers, set up for one Rollout and for the
// objects that were just read. Its methods only plan, and write nothing.
type router interface {
	// hasBlock reports whether the configuration has a block for this router.
	hasBlock() bool
	setWeights(weights) (plan, error)
	setHeaderRoute(*v1alpha1.SetHeaderRoute) (plan, error)
	// removeHeaderRoutes removes all header routes if it is given no name.
	removeHeaderRoutes(names ...string) plan
	abort() plan
	release() plan
}

// plan is the Changes of a Router of any kind.
type plan struct {
	writes   []write
	findings []noclobber.Finding
}

type verb string

const (
	createVerb verb = "create"
	updateVerb verb = "update"
	deleteVerb verb = "delete"
)

// write is one request to the API server.
type write struct {
	verb   verb
	object client.Object
}

func writesOf[T client.Object](v verb, objects []T) []write {
	var writes []write
	for _, object := range objects {
		writes = append(writes, write{verb: v, object: object})
	}
	return writes
}
