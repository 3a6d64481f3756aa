// Package nginx moves traffic with the canary Ingresses of ingress-nginx.
//
// A rollout controller holds a [Router], calls it on each reconcile and makes
// the writes that it lists. [Check] finds the canaries that nginx would ignore,
// and the traffic that it would send to the wrong place.
//
// [Build], [Plan] and [SetWeight] are for a caller with a policy of its own.
//
// The package does not render nginx's configuration.
package nginx
