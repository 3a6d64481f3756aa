package albaction

import (
	"encoding/json"
	"errors"

	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/noclobber/noclobber/internal/fault"
	"github.com/noclobber/noclobber/internal/jsonedit"
	"github.com/noclobber/noclobber/internal/sizelimit"
)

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
	a, err := parseAction("", value)
	if err == nil {
		err = a.checkWeighted()
	}
	if err != nil {
		return ForwardConfig{}, err
	}
	var config ForwardConfig
	for _, g := range a.groups() {
		config.Targets = append(config.Targets, g.Target)
	}
	if a.sticky.block.IsSet() {
		config.Stickiness = &Stickiness{a.sticky.Enabled, a.sticky.DurationSeconds}
	}
	return config, nil
}

// errNotForward marks a sound action of another type.
var errNotForward = errors.New("not a forward action")

// parse leaves no groups after an error.
func (a *action) parse(key, text string) (err error) {
	a.source = source{key, text}
	r := reader{source: a.source}
	if len(text) > sizelimit.MaxBytes {
		return fault.Join(sizelimit.TooLarge(r.path(), len(text)))
	}
	if a.root, err = jsonedit.Parse(text); err != nil {
		return fault.Join(fault.Invalid(r.path(), "not valid JSON (%v); correct or remove the annotation", err))
	}

	var m [6]jsonedit.Member
	r.object(a.root, r.path, actionKeys, m[:], func(rest jsonedit.Value) jsonedit.Value { return r.config(a, rest) })
	config, kind, arn, name, redirect, fixed := &m[0], m[1].Text(), &m[2], &m[3], &m[4], &m[5]
	if redirect.IsSet() || fixed.IsSet() || kind != "forward" {
		r.otherTypes(kind)
	}
	switch a.config = *config; {
	case len(r.errs) > 0:
	case countSet(config, arn, name) != 1:
		r.fail(r.path(), "a forward needs exactly one of forwardConfig, targetGroupARN and targetGroupName")
	case !config.IsSet():
		if a.short = *arn; name.IsSet() {
			a.short = *name
		}
		a.add().Target = Target{ARN: r.name(arn, r.path), Name: r.name(name, r.path)}
	}
	if len(r.errs) > 0 {
		a.count = 0
		return fault.Join(r.errs...)
	}
	return nil
}

var (
	actionKeys = []string{"forwardConfig", "type", "targetGroupARN", "targetGroupName", "redirectConfig", "fixedResponseConfig"}
	configKeys = []string{"targetGroups", "targetGroupStickinessConfig"}
	groupKeys  = []string{"serviceName", "servicePort", "weight", "targetGroupARN", "targetGroupName"}
	stickyKeys = []string{"enabled", "durationSeconds"}
)

// reader collects the faults of one action. Paths are functions, so that a
// sound action costs no allocation.
type reader struct {
	source
	errs []error
}

// maxReported bounds the work on text that is all faults.
const maxReported = 20

func (r *reader) fail(path *field.Path, format string, args ...any) {
	if len(r.errs) < maxReported {
		r.errs = append(r.errs, fault.Invalid(path, format, args...))
	}
}

// object and the methods that use it are steps of a jsonedit Walk.
func (r *reader) object(rest jsonedit.Value, path func() *field.Path, names []string, found []jsonedit.Member, first func(jsonedit.Value) jsonedit.Value) jsonedit.Value {
	if !rest.IsObject() {
		r.fail(path(), "write it as a JSON object")
		return rest.Skip()
	}
	object, repeated, _ := rest.Descend(names, found, first)
	if repeated.Exists() {
		r.fail(path(), "duplicate key %s (case is ignored); keep one", repeated.Raw)
	}
	return object
}

// otherTypes checks the configs that are not ours to edit. The load balancer
// controller decodes them whatever the type.
func (r *reader) otherTypes(kind string) {
	var other struct {
		RedirectConfig      *struct{ Host, Path, Port, Protocol, Query, StatusCode string }
		FixedResponseConfig *struct{ ContentType, MessageBody, StatusCode string }
	}
	err := json.Unmarshal([]byte(r.text), &other)
	var mismatch *json.UnmarshalTypeError
	switch {
	case len(r.errs) > 0:
	case errors.As(err, &mismatch):
		r.fail(r.path().Child(mismatch.Field), "a %s does not belong here; write the config as an object of strings", mismatch.Value)
	case kind == "forward":
	case kind == "redirect" && other.RedirectConfig != nil && other.RedirectConfig.StatusCode != "",
		kind == "fixed-response" && other.FixedResponseConfig != nil && other.FixedResponseConfig.StatusCode != "":
		r.errs = append(r.errs, fault.Mark(errNotForward, field.Invalid(r.path().Child("type"), kind,
			"the action is not a forward; use another action, or make this one a forward")))
	case kind == "redirect" || kind == "fixed-response":
		r.fail(r.path().Child("type"), "the action is not a forward, and a %s needs its config with a statusCode", kind)
	default:
		r.errs = append(r.errs, field.NotSupported(r.path().Child("type"), kind, []string{"forward", "redirect", "fixed-response"}))
	}
}

func (r *reader) config(a *action, rest jsonedit.Value) jsonedit.Value {
	if rest.IsNull() {
		return rest.Skip()
	}
	var m [2]jsonedit.Member
	config := r.object(rest, func() *field.Path { return r.path().Child("forwardConfig") }, configKeys, m[:],
		func(rest jsonedit.Value) jsonedit.Value { return r.groups(a, rest) })
	a.list, a.sticky.block = m[0], m[1]
	r.stickiness(&a.sticky)
	return config
}

func (r *reader) groups(a *action, rest jsonedit.Value) jsonedit.Value {
	if !rest.IsArray() {
		if !rest.IsNull() {
			r.fail(r.groupsPath(), "write it as a JSON array")
		}
		return rest.Skip()
	}
	return rest.Walk(func(_, rest jsonedit.Value) jsonedit.Value {
		if len(r.errs) >= maxReported {
			return rest.Skip()
		}
		g := a.add()
		r.group(g, rest, a.count-1)
		return g.node
	})
}

func (r *reader) group(g *group, rest jsonedit.Value, index int) {
	path := func() *field.Path { return r.groupsPath().Index(index) }
	var m [5]jsonedit.Member
	node := r.object(rest, path, groupKeys, m[:], nil)
	service, port, weight, arn, name := &m[0], &m[1], &m[2], &m[3], &m[4]

	g.node, g.weight = node, *weight
	g.Service, g.ARN, g.Name, g.Weight = r.name(service, path), r.name(arn, path), r.name(name, path), r.integer(weight, path)
	if port.IsString() {
		g.Port = normalPort(intstr.FromString(port.Text()))
	} else {
		g.Port = intstr.FromInt32(r.integer(port, path))
	}
	switch {
	case !node.IsObject():
	case countSet(service, arn, name) != 1:
		r.fail(path(), "give the group exactly one of serviceName, targetGroupARN and targetGroupName")
	case !service.IsSet():
		g.Port = intstr.IntOrString{}
	case g.needsPort():
		r.fail(path().Child("servicePort"), "give the Service's port, as a name or a number")
	}
}

func (r *reader) stickiness(s *stickyBlock) {
	if !s.block.IsSet() {
		return
	}
	var m [2]jsonedit.Member
	r.object(s.block.Value, r.stickyPath, stickyKeys, m[:], nil)
	s.enabled, s.duration = m[0], m[1]
	s.Enabled, s.DurationSeconds = s.enabled.Raw == "true", r.integer(&s.duration, r.stickyPath)
	if s.enabled.IsSet() && !s.Enabled && s.enabled.Raw != "false" {
		r.fail(r.stickyPath().Child("enabled"), "write true or false, without quotes")
	}
}

func (r *reader) name(m *jsonedit.Member, parent func() *field.Path) string {
	text := m.Text()
	if m.IsSet() && text == "" {
		r.fail(parent().Child(m.Key.Text()), "write a name in quotes")
	}
	return text
}

func (r *reader) integer(m *jsonedit.Member, parent func() *field.Path) int32 {
	if !m.IsSet() {
		return 0
	}
	n, ok := m.Int32()
	if !ok {
		r.fail(parent().Child(m.Key.Text()), "%.20s is not an integer that fits 32 bits; write digits, without quotes or a fraction", m.Raw)
	}
	return n
}

func countSet(members ...*jsonedit.Member) (n int) {
	for i := range members {
		if members[i].IsSet() {
			n++
		}
	}
	return n
}
