// Package gatewayroute sets weights and header routes on Gateway API routes,
// and keeps everything else that their users wrote.
//
// A [Router] is one rollout's hold on the routes of a namespace. List the routes
// afresh, call a verb, update what it returns and show its findings. Adding
// traffic is all or none, and taking it back cannot fail.
//
// Weights work on every kind with spec.rules[].backendRefs, and header routes
// on HTTPRoute and GRPCRoute. Routes are unstructured objects, so fields that
// are newer than any Go type survive an edit.
package gatewayroute
