package albaction

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/noclobber/noclobber/internal/fault"
	"github.com/noclobber/noclobber/internal/jsonedit"
	"github.com/noclobber/noclobber/internal/sizelimit"
)

// action is a forward action and the places of its parts in text.
type action struct {
	source
	root jsonedit.Value
	// short is the targetGroupARN or targetGroupName that stands in for config.
	short, config, list jsonedit.Member
	sticky              stickyBlock

	// A valid action's groups fit in few, which keeps them off the heap.
	few   [maxGroups]group
	many  []group
	count int
}

func (a *action) groups() []group {
	if a.count > len(a.few) {
		return a.many
	}
	return a.few[:a.count]
}

func (a *action) add() *group {
	if a.count++; a.count > len(a.few) {
		if a.many == nil {
			a.many = append(a.many, a.few[:]...)
		}
		a.many = append(a.many, group{})
	}
	return &a.groups()[a.count-1]
}

type source struct {
	key  string // the annotation, if known
	text string
}

type group struct {
	Target
	node   jsonedit.Value
	weight jsonedit.Member
}

// takesTraffic is also true without a weight, which is how a lone group takes it all.
func (g group) takesTraffic() bool { return g.Weight != 0 || !g.weight.IsSet() }

type stickyBlock struct {
	Stickiness
	block, enabled, duration jsonedit.Member
}

func (s source) path() *field.Path {
	if s.key == "" {
		return field.NewPath("action")
	}
	return fault.Annotation(s.key)
}

func (s source) groupsPath() *field.Path { return s.path().Child("forwardConfig", "targetGroups") }

func (s source) stickyPath() *field.Path {
	return s.path().Child("forwardConfig", "targetGroupStickinessConfig")
}

// parseAction is inlined, so that the action stays on its caller's stack.
func parseAction(key, text string) (*action, error) {
	a := new(action)
	return a, a.parse(key, text)
}

// openAction is parseAction for editing, where no value means no groups yet.
func openAction(key, text string) (*action, error) {
	a := new(action)
	return a, a.open(key, text)
}

// emptyAction is spelled as argo-rollouts spells it; new members follow suit.
const emptyAction = `{"Type":"forward","ForwardConfig":{"TargetGroups":[]}}`

func (a *action) open(key, text string) error {
	if len(text) <= sizelimit.MaxBytes && strings.TrimSpace(text) == "" {
		text = emptyAction
	}
	return a.parse(key, text)
}

func (a *action) checkWeighted() error {
	var errs []error
	for i, g := range a.groups() {
		if a.count > 1 && !g.weight.IsSet() {
			errs = append(errs, field.Required(a.groupsPath().Index(i).Child("weight"), "give every group a weight when there are several"))
		}
	}
	return fault.Join(errs...)
}

func (a *action) has(t Target) bool {
	return slices.ContainsFunc(a.groups(), func(g group) bool { return g.is(t) })
}

// follow returns t on the port that the user has moved it to, if they have.
func (a *action) follow(t Target) Target {
	if port, ok := a.portFor(t, nil, nil); ok && !a.has(t) && a.hasBackend(t) {
		t.Port = port
	}
	return t
}

func (a *action) hasBackend(t Target) bool {
	return slices.ContainsFunc(a.groups(), func(g group) bool { return g.sameBackend(t) })
}
