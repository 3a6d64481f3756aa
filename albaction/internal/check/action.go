package check

import (
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/noclobber/noclobber/albaction/internal/forward"
	"github.com/noclobber/noclobber/albaction/internal/rules"
)

func (c *checker) checkAction(key rules.ActionKey) {
	if !c.isRouted(key.Name()) {
		c.findings.Add(CodeUnusedAction, key.Path(),
			"no backend names %q with the port name %s, so the action is ignored; route to it or remove it", key.Name(), rules.UseAnnotation)
	}
	action, err := forward.Parse(string(key), c.ing.Annotations[string(key)])
	if errors.Is(err, forward.ErrNotForward) {
		return
	}
	if err != nil {
		c.findings.AddErrors(CodeInvalidAction, err)
		return
	}

	c.findings.AddErrors(CodeInvalidAction, action.CheckWeighted())
	c.checkLimits(&action)
	c.checkRepeats(&action)
	c.checkControl(key, &action)
	c.checkServices(key, &action)
}

func (c *checker) checkLimits(action *forward.Action) {
	count := len(action.Groups)
	hasTraffic := slices.ContainsFunc(action.Groups, func(group forward.Group) bool { return group.TakesTraffic() })
	if count == 0 || count > forward.MaxGroups {
		c.findings.Add(CodeAWSLimit, action.GroupsPath(), "the action has %d target groups; AWS allows 1 to 5", count)
	} else if !hasTraffic {
		c.findings.Add(CodeAWSLimit, action.GroupsPath(), "all weights are zero, so no group gets traffic; give one a weight")
	}
	for i, group := range action.Groups {
		if group.Weight < 0 || group.Weight > forward.MaxWeight {
			c.findings.Add(CodeAWSLimit, action.GroupsPath().Index(i).Child("weight"), "the weight is %d; AWS allows 0 to 999", group.Weight)
		}
	}

	hasZeroDuration := action.Sticky.HasDuration() && action.Sticky.DurationSeconds == 0
	if !action.Sticky.IsValid() || hasZeroDuration {
		c.findings.Add(CodeAWSLimit, action.StickyPath().Child("durationSeconds"), "AWS needs a duration from 1 to 604800 seconds; set one")
	}
}

func (c *checker) checkRepeats(action *forward.Action) {
	seen := sets.New[forward.Backend]()
	for i, group := range action.Groups {
		if seen.Has(group.Backend) {
			c.findings.Add(CodeInvalidAction, action.GroupsPath().Index(i), "%s is listed twice; delete one of the two", group.Label())
		}
		seen.Insert(group.Backend)
	}
}

// checkControl finds the groups of an owner's action that take traffic beside the owner's.
func (c *checker) checkControl(key rules.ActionKey, action *forward.Action) {
	entry := c.ledger.Action(key)
	if entry == nil {
		return
	}
	for i, group := range action.Groups {
		_, isHeld := entry.Find(group.Backend)
		if group.Weight > 0 && !isHeld {
			c.findings.Add(CodeUncontrolledWeight, action.GroupsPath().Index(i),
				"%s keeps its weight of %d on top of those of owner %q, even on an abort; set it to 0 unless that is meant",
				group.Label(), group.Weight, entry.Owner)
		}
	}
}
