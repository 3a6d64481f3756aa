package argo

import (
	"fmt"
	"slices"
	"strings"

	"github.com/noclobber/noclobber/albaction/internal/forward"
	"github.com/noclobber/noclobber/albaction/internal/ledger"
	"github.com/noclobber/noclobber/albaction/internal/rules"
	"github.com/noclobber/noclobber/internal/jsonedit"
)

// defaultTotal is what argo-rollouts' weights add up to unless a Rollout says otherwise.
const defaultTotal = 100

// Wrote reports whether the action is, to the byte, what argo-rollouts writes.
func Wrote(action *forward.Action) bool {
	var groups []string
	for _, group := range action.Groups {
		text := `{"ServiceName":` + jsonedit.Encode(group.Service) + `,"ServicePort":` + jsonedit.Encode(group.Port.String())
		if group.HasWeight() { // Early versions left out a weight of 0.
			text += fmt.Sprintf(`,"Weight":%d`, group.Weight)
		}
		groups = append(groups, text+"}")
	}
	var sticky string
	if action.Sticky.IsSet() {
		sticky = fmt.Sprintf(`,"TargetGroupStickinessConfig":{"Enabled":%t,"DurationSeconds":%d}`, action.Sticky.Enabled, action.Sticky.DurationSeconds)
	}
	return len(groups) > 0 && action.Text == `{"Type":"forward","ForwardConfig":{"TargetGroups":[`+strings.Join(groups, ",")+"]"+sticky+"}}"
}

// Adopt returns the entry that argo-rollouts would have in our ledger for an
// action that it wrote. It returns nil for an action in any other form, which
// is the user's.
func Adopt(action *forward.Action, owner string) *ledger.Action {
	if !Wrote(action) {
		return nil
	}
	entry := &ledger.Action{Key: rules.ActionKey(action.Key), Owner: owner}
	stableIndex := slices.IndexFunc(action.Groups, func(g forward.Group) bool { return g.Service == entry.Key.Name() })
	if stableIndex < 0 {
		// The action is named after a root Service. Since v1.1 the stable group is the last.
		stableIndex = len(action.Groups) - 1
	}

	var total int64
	for i, group := range action.Groups {
		total += int64(group.Weight)
		held := ledger.Held{Backend: group.Backend, Added: true}
		if i == stableIndex {
			entry.Stable = held
		} else {
			entry.Others = append(entry.Others, held)
		}
	}
	entry.Total = defaultTotal
	if 0 < total && total <= forward.MaxWeight {
		entry.Total = int32(total)
	}
	if action.Sticky.IsSet() {
		entry.Stickiness = &forward.Override{Set: action.Sticky.Stickiness}
	}
	return entry
}
