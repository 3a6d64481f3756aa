package albaction

import (
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/noclobber/noclobber/albaction/internal/forward"
)

// Target is a target group: a Service and a port, or one that exists in AWS.
type Target struct {
	Service string
	// Port is a number or a name; 80 and "80" are the same. Zero means this
	// Service's port in the action, else the one port that its siblings use.
	Port intstr.IntOrString
	// ARN or Name gives an AWS target group, in place of Service and Port.
	ARN, Name string
	// Weight is relative, from 0 to 999.
	Weight int32
}

// Stickiness keeps a client on one target group.
type Stickiness struct {
	Enabled bool
	// DurationSeconds is from 1 to 604800. It may be 0 when Enabled is false,
	// and is then not written.
	DurationSeconds int32
}

func (t *Target) backend() forward.Backend {
	return forward.Backend{Service: t.Service, Port: forward.NormalPort(t.Port), ARN: t.ARN, Name: t.Name}
}

// appendTargets appends targets in the internal form to a list, which the
// caller may keep on its stack.
func appendTargets(list []forward.Target, targets []Target) []forward.Target {
	for _, target := range targets {
		list = append(list, forward.Target{Backend: target.backend(), Weight: target.Weight})
	}
	return list
}

func backendsOf(targets []Target) []forward.Backend {
	var backends []forward.Backend
	for _, target := range targets {
		backends = append(backends, target.backend())
	}
	return backends
}
