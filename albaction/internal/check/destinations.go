package check

import (
	networkingv1 "k8s.io/api/networking/v1"

	"github.com/noclobber/noclobber/albaction/internal/conditions"
	"github.com/noclobber/noclobber/albaction/internal/forward"
	"github.com/noclobber/noclobber/albaction/internal/rules"
	"github.com/noclobber/noclobber/albaction/internal/services"
)

// A destination is a Service or an action that backends name. It holds those
// backends, and what the annotations with that name say.
type destination struct {
	backends []rules.Backend
	// usesAction is true if one of the backends has the port name use-annotation.
	usesAction bool
	// hasPath is false if the only backend is the default backend.
	hasPath bool

	// prefix is the prefix of the destination's annotations.
	prefix    string
	hasAction bool
	// groups is empty unless the action is a forward that can be read.
	groups []forward.Backend
	// redirect is nil unless the action is a redirect that can be read.
	redirect *redirectConfig
	// login is nil until [checker.loginOf] has read it.
	login *services.Login

	conditionsKey string
	conditions    []conditions.Condition
}

// destinationsOf returns the destinations by name, without what their annotations say.
func destinationsOf(ing *networkingv1.Ingress) map[string]*destination {
	destinations := map[string]*destination{}
	for backend := range rules.Backends(ing) {
		dest := destinations[backend.Service.Name]
		if dest == nil {
			dest = &destination{prefix: rules.DefaultPrefix}
			destinations[backend.Service.Name] = dest
		}
		dest.backends = append(dest.backends, backend)
		dest.usesAction = dest.usesAction || backend.Action() != ""
		dest.hasPath = dest.hasPath || backend.Path != nil
	}
	return destinations
}
