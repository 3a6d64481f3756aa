package albaction

import (
	"github.com/noclobber/noclobber/albaction/internal/forward"
	"github.com/noclobber/noclobber/internal/fault"
)

// Edit is a change to a forward action.
type Edit struct {
	// Targets get these weights. Those that are missing are appended.
	Targets []Target
	// Remove takes these groups out, if present. Their Weight is ignored.
	Remove []Target
	// Stickiness replaces the action's; nil keeps what is there.
	Stickiness *Stickiness
}

// MergeForwardConfig applies e to an action annotation's value. Every byte that
// the edit does not need to change stays: key case and order, layout, unknown
// members and other target groups. New members copy their siblings' style.
// With no existing value, the result is what argo-rollouts writes.
//
// Weights are literal and never rescaled. Unless Remove names the group, two
// guesses are refused: a Service that is present only on another port, and a
// weight for a group that has none and that Targets does not name.
func MergeForwardConfig(existing string, e Edit) (string, error) {
	errs := e.validate()
	action, err := forward.Open("", existing)
	if err != nil || len(errs) > 0 {
		return "", fault.Join(append(errs, err)...)
	}

	// A list of a fixed capacity stays on the stack.
	targets := appendTargets(make([]forward.Target, 0, forward.MaxGroups), e.Targets)
	remove := backendsOf(e.Remove)
	action.FillPorts(targets, forward.PortHints{Remove: remove})
	return action.Apply(forward.Edit{Set: targets, Remove: remove, Stickiness: (*forward.Stickiness)(e.Stickiness)})
}

// ForwardConfig is the meaning of a forward action.
type ForwardConfig struct {
	// Targets are in the order written. A port in quotes comes back as a
	// number. A lone group may have no weight: it gets all traffic, and its
	// Weight is 0.
	Targets []Target
	// Stickiness is nil if the action does not mention it.
	Stickiness *Stickiness
}

// ParseForwardConfig reads an action annotation's value as the load balancer
// controller does, short form included. It refuses other types of action and
// repeated keys. AWS's limits are left to [Check].
func ParseForwardConfig(value string) (ForwardConfig, error) {
	action, err := forward.Parse("", value)
	if err != nil {
		return ForwardConfig{}, err
	}
	err = action.CheckWeighted()
	if err != nil {
		return ForwardConfig{}, err
	}

	var config ForwardConfig
	for _, group := range action.Groups {
		config.Targets = append(config.Targets, Target{Service: group.Service, Port: group.Port, ARN: group.ARN, Name: group.Name, Weight: group.Weight})
	}
	if action.Sticky.IsSet() {
		stickiness := Stickiness(action.Sticky.Stickiness)
		config.Stickiness = &stickiness
	}
	return config, nil
}
