package forward

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/intstr"
)

// PortHints are what a caller knows about ports beyond the action's text.
type PortHints struct {
	// Remembered are the backends that the caller used the last time.
	Remembered []Backend
	// Remove are the groups that the same edit takes out.
	Remove []Backend
	// Disposable are groups that go unless a target names them.
	Disposable []Backend
}

// FillPorts writes into targets the ports that they leave out. A Service's
// port is the first of these that exists:
//
//  1. its remembered port, if the action still has it there or gives no other;
//  2. its own port in the action;
//  3. the port of the other groups that stay;
//  4. the port of the other targets;
//  5. the port of the groups that go.
//
// If that source has several ports, or none exists, the target stays without a
// port, and [Action.Apply] refuses it.
func (a *Action) FillPorts(targets []Target, hints PortHints) {
	anyNeedsPort := false
	for i := range targets {
		if targets[i].NeedsPort() {
			targets[i].Port = a.rememberedPort(targets[i].Backend, hints)
		}
		anyNeedsPort = anyNeedsPort || targets[i].NeedsPort()
	}
	if !anyNeedsPort {
		return
	}

	leaving := make([]Backend, 0, MaxGroups)
	for i := range a.Groups {
		backend := a.Groups[i].Backend
		isUnwanted := AnyCovers(hints.Remove, backend) || slices.Contains(hints.Disposable, backend)
		if isUnwanted && !HasTarget(targets, backend) {
			leaving = append(leaving, backend)
		}
	}
	for i := range targets {
		// A Service that the edit also removes on any port keeps its form, so
		// that Apply sees the contradiction.
		if targets[i].NeedsPort() && !slices.Contains(hints.Remove, targets[i].Backend) {
			targets[i].Port = a.inferPort(targets[i].Backend, targets, leaving)
		}
	}
}

// WithPort is [Action.FillPorts] for one backend and no hints.
func (a *Action) WithPort(backend Backend) Backend {
	if backend.NeedsPort() {
		backend.Port = a.inferPort(backend, nil, nil)
	}
	return backend
}

// Follow returns the backend on the port that the user has moved it to. Of several
// other ports, that is the one which another Service has too. If the action has the
// backend on the same port or not at all, or if the port is unclear, it is unchanged.
func (a *Action) Follow(backend Backend) Backend {
	if a.Has(backend) || !a.HasOnAnyPort(backend) {
		return backend
	}
	moved := a.WithPort(Backend{Service: backend.Service})
	if !moved.NeedsPort() {
		return moved
	}
	candidates := a.onSharedPorts(backend.Service)
	if len(candidates) == 1 {
		return candidates[0]
	}
	return backend
}

// onSharedPorts returns the Service's groups whose port another Service has too.
func (a *Action) onSharedPorts(service string) []Backend {
	var found []Backend
	for _, own := range a.Groups {
		sharesPort := func(other Group) bool {
			return other.Service != "" && other.Service != service && other.Port == own.Port
		}
		if own.Service == service && slices.ContainsFunc(a.Groups, sharesPort) {
			found = append(found, own.Backend)
		}
	}
	return found
}

// noPort is the value of a port that is left out.
var noPort intstr.IntOrString

func (a *Action) rememberedPort(backend Backend, hints PortHints) intstr.IntOrString {
	index := slices.IndexFunc(hints.Remembered, backend.SameIgnoringPort)
	if index < 0 {
		return noPort
	}
	remembered := hints.Remembered[index]
	if AnyCovers(hints.Remove, remembered) {
		return noPort
	}
	if a.Has(remembered) {
		return remembered.Port
	}
	actionGivesNoPort := !a.HasOnAnyPort(backend) && a.WithPort(backend).NeedsPort()
	if actionGivesNoPort {
		return remembered.Port
	}
	return noPort
}

// inferPort goes through sources 2 to 5 of [Action.FillPorts].
func (a *Action) inferPort(backend Backend, targets []Target, leaving []Backend) intstr.IntOrString {
	var own, ofSiblings, ofTargets, ofLeaving portSet
	for i := range a.Groups {
		group := a.Groups[i].Backend
		switch {
		case slices.Contains(leaving, group):
			ofLeaving.add(group)
		case group.SameIgnoringPort(backend) && !HasTarget(targets, group):
			own.add(group)
		default:
			ofSiblings.add(group)
		}
	}
	for _, target := range targets {
		ofTargets.add(target.Backend)
	}

	for _, source := range [...]portSet{own, ofSiblings, ofTargets, ofLeaving} {
		if source.hasSeveral {
			return noPort
		}
		if source.port != noPort {
			return source.port
		}
	}
	return noPort
}

// A portSet tells whether some backends use no port, one or several.
type portSet struct {
	port       intstr.IntOrString
	hasSeveral bool
}

func (s *portSet) add(backend Backend) {
	if backend.Port == noPort {
		return
	}
	if s.port != noPort && s.port != backend.Port {
		s.hasSeveral = true
	}
	s.port = backend.Port
}
