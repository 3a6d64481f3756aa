package albaction

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/noclobber/noclobber/internal/fault"
	"github.com/noclobber/noclobber/internal/sizelimit"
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
	a, err := openAction("", existing)
	errs := slices.Concat(validateWeighted("targets", e.Targets, maxGroups), validateRemove(e.Remove), e.Stickiness.validate())
	if err != nil || len(errs) > 0 {
		return "", fault.Join(append(errs, err)...)
	}
	targets := make([]Target, 0, maxGroups)
	for _, t := range e.Targets {
		targets = append(targets, t.normal())
	}
	return a.edit(targets, e.Remove, e.Stickiness)
}

// A fate is what an edit does to an existing group: a new weight, or one of these.
type fate int32

const (
	kept    fate = -1
	removed fate = -2
)

// edit needs valid, normal targets, and fills in the ports that they leave out.
func (a *action) edit(targets, remove []Target, stickiness *Stickiness) (string, error) {
	fates := make([]fate, 0, 2*maxGroups)
	for range a.groups() {
		fates = append(fates, kept)
	}
	errs := a.markRemoved(fates, targets, remove)
	errs = append(errs, a.fillPorts(fates, targets)...)
	if len(errs) > 0 {
		return "", fault.Join(errs...)
	}

	added := make([]Target, 0, maxGroups)
	for i, t := range targets {
		if slices.ContainsFunc(targets[:i], t.is) || slices.ContainsFunc(remove, func(r Target) bool { return r.normal().is(t) }) {
			errs = append(errs, fault.Invalid(a.groupsPath(), "the edit names %s twice; set it once or remove it", t.label()))
		}
		switch a.markWeight(fates, t) {
		case 0:
			added = append(added, t)
		case 1:
		default:
			errs = append(errs, fault.Invalid(a.groupsPath(), "%s is listed twice; delete one of the two", t.label()))
		}
	}
	if errs = append(errs, a.checkOutcome(fates, added)...); len(errs) > 0 {
		return "", fault.Join(errs...)
	}

	text, err := a.write(fates, added, stickiness)
	if len(text) > sizelimit.MaxBytes {
		return "", fault.Join(sizelimit.TooLarge(a.path(), len(text)))
	}
	return text, err
}

func (a *action) markRemoved(fates []fate, targets, remove []Target) (errs []error) {
	for _, r := range remove {
		r = r.normal()
		if r.needsPort() && slices.ContainsFunc(targets, r.is) {
			errs = append(errs, fault.Invalid(a.groupsPath(), "the edit names %s twice; set it or remove it", r.label()))
		}
		var ports portChoice
		for i := range a.groups() {
			if g := &a.groups()[i]; r.names(g.Target) && !slices.ContainsFunc(targets, g.is) {
				fates[i] = removed
				ports.offer(g.Target)
			}
		}
		if ports.several {
			errs = append(errs, fault.Invalid(a.groupsPath(), "%s is present on several ports; give the Port to remove", r.label()))
		}
	}
	return errs
}

// portChoice finds the one port that some targets use.
type portChoice struct {
	port           intstr.IntOrString
	found, several bool
}

func (c *portChoice) offer(t Target) {
	if t.Service != "" && !t.needsPort() {
		c.several = c.several || (c.found && c.port != t.Port)
		c.port, c.found = t.Port, true
	}
}

// portFor looks at the Service's own groups, then its siblings, then the other
// targets of the edit, and last at the groups that it replaces. fates may be nil.
func (a *action) portFor(t Target, fates []fate, targets []Target) (intstr.IntOrString, bool) {
	var own, siblings, edited, replaced portChoice
	for i := range a.groups() {
		switch g := &a.groups()[i]; {
		case fates != nil && fates[i] == removed:
			replaced.offer(g.Target)
		case g.sameBackend(t) && !slices.ContainsFunc(targets, g.is):
			own.offer(g.Target)
		default:
			siblings.offer(g.Target)
		}
	}
	for _, other := range targets {
		edited.offer(other)
	}
	for _, c := range [...]portChoice{own, siblings, edited, replaced} {
		if c.found {
			return c.port, !c.several
		}
	}
	return intstr.IntOrString{}, false
}

func (a *action) fillPorts(fates []fate, targets []Target) (errs []error) {
	for i, t := range targets {
		if !t.needsPort() {
			continue
		}
		if port, ok := a.portFor(t, fates, targets); ok {
			targets[i].Port = port
		} else {
			errs = append(errs, a.noPort(t))
		}
	}
	return errs
}

func (s source) noPort(t Target) error {
	return field.Required(s.groupsPath(), "the action gives no single port for "+t.label()+"; set its Port")
}

func (a *action) markWeight(fates []fate, t Target) (matches int) {
	for i := range a.groups() {
		if a.groups()[i].is(t) {
			fates[i] = fate(t.Weight)
			matches++
		}
	}
	return matches
}

// checkOutcome refuses guesses, and faults that the edit would bring in. Faults
// in parts that it leaves alone must not stop an abort, and are left to Check.
func (a *action) checkOutcome(fates []fate, added []Target) (errs []error) {
	count, edited := len(added), len(added) > 0
	hasTraffic := slices.ContainsFunc(added, func(t Target) bool { return t.Weight > 0 })
	for i, f := range fates {
		edited = edited || f != kept
		if f != removed {
			count++
			hasTraffic = hasTraffic || f > 0 || (f == kept && (a.groups()[i].Weight > 0 || !a.groups()[i].weight.IsSet()))
		}
	}
	for i, f := range fates {
		g := &a.groups()[i]
		if f != kept {
			continue
		}
		if j := slices.IndexFunc(added, g.sameBackend); j >= 0 {
			errs = append(errs, fault.Invalid(a.groupsPath().Index(i),
				"%s is wanted, but the action has it only on another port, %s; use that port, or name the group in Remove",
				added[j].label(), g.Port.String()))
		} else if count > 1 && !g.weight.IsSet() {
			errs = append(errs, field.Required(a.groupsPath().Index(i).Child("weight"),
				g.label()+" has no weight, and any share would be a guess; give it a weight, or name it in Remove"))
		}
	}
	switch {
	case count == 0:
		errs = append(errs, field.Required(a.groupsPath(), "no target group would be left; name at least one target"))
	case count > maxGroups && len(added) > 0:
		errs = append(errs, field.Invalid(a.groupsPath(), count, "too many: AWS allows 5 target groups in an action; remove some"))
	case edited && !hasTraffic:
		errs = append(errs, fault.Invalid(a.groupsPath(), "all weights would be zero; give one group a weight"))
	}
	return errs
}
