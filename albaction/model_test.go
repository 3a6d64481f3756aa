package albaction_test

// The model runs two rollouts and a user against one namespace, in random order.
// It holds each call of a Router to the rules, from the objects before and after.

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/noclobber/noclobber/albaction"
	"github.com/noclobber/noclobber/internal/testkit"
)

func TestRouterModel(t *testing.T) {
	reached := map[string]int{}
	start := func(r testkit.Rand) *modelWorld { return newModelWorld(r, reached) }
	testkit.Stateful(t, 100, start, (*modelWorld).step)
	for _, state := range slices.Sorted(maps.Keys(reached)) {
		t.Logf("%6d %s", reached[state], state)
	}
}

// step makes one change. It then tries both ways back, without keeping their writes.
func (w *modelWorld) step(r testkit.Rand) error {
	ro := w.rollouts[0]
	if r.OneIn(4) {
		ro = w.rollouts[1]
	}
	if r.Intn(10) < w.userOdds {
		w.userStep(r, ro)
	} else {
		err := w.controllerStep(r, ro)
		if err != nil {
			return err
		}
	}
	_, err := w.try(w.abort(ro))
	if err != nil {
		return err
	}
	_, err = w.try(w.setWeights(ro, ro.split(0)))
	return err
}

func (w *modelWorld) controllerStep(r testkit.Rand, ro *modelRollout) error {
	switch r.Intn(18) {
	case 0, 1, 2, 3, 4:
		return w.commit(w.setWeights(ro, randomSplit(r, ro)))
	case 5, 6, 7, 8:
		return w.commit(w.setHeaderRoute(ro, testkit.Pick(r, ro.routes...)))
	case 9:
		return w.commit(w.removeHeaderRoutes(ro, ro.routes[r.Intn(len(ro.routes)+1):]))
	case 10:
		return w.commit(w.abort(ro))
	case 11:
		return w.commit(w.release(ro))
	case 12, 13:
		return w.pingPong(r, ro)
	case 14:
		w.changeSpec(r, ro)
	case 15:
		return w.commit(w.invalidAbort(r, ro))
	case 16:
		return w.abortWithMistypedPrefix(ro)
	default:
		w.rivalStep(r, ro)
	}
	return nil
}

func randomSplit(r testkit.Rand, ro *modelRollout) albaction.Split {
	s := ro.split(testkit.Pick(r, 0, 5, 20, 50, 75, ro.total))
	if s.Others[0].Weight < ro.total && r.OneIn(4) {
		s.Others = append(s.Others, at(ro.trial, ro.port, 10))
	}
	if r.OneIn(5) {
		s.Stickiness = &Stickiness{Enabled: true, DurationSeconds: 60}
	}
	return s
}

// pingPong makes the canary the stable Service, with or without a last step at full weight.
func (w *modelWorld) pingPong(r testkit.Rand, ro *modelRollout) error {
	if r.OneIn(2) {
		err := w.commit(w.setWeights(ro, ro.split(ro.total)))
		if err != nil {
			return err
		}
	}
	ro.stable, ro.canary = ro.canary, ro.stable
	return w.commit(w.setWeights(ro, ro.split(0)))
}

// changeSpec makes the rollout name only some of its Ingresses and actions, or all again.
func (w *modelWorld) changeSpec(r testkit.Rand, ro *modelRollout) {
	ro.ingresses = testkit.Pick(r, modelIngresses, modelIngresses, modelIngresses[:1], []string{"private", "public", "private"})
	ro.actions = testkit.Pick(r, ro.allActions, ro.allActions[:1])
	w.log("%s names %v and %v", ro.name, ro.ingresses, ro.actions)
}

// rivalStep lets another owner take the rollout's actions on one Ingress, or deletes that owner.
func (w *modelWorld) rivalStep(r testkit.Rand, ro *modelRollout) {
	w.rivalIsGone = r.OneIn(2)
	if w.rivalIsGone {
		w.log("the rival is deleted")
		return
	}
	rival := albaction.Router{Owner: albaction.Owner{Name: modelRival}, Ingresses: modelIngresses[:1], Services: w.services}
	changes, err := rival.SetWeights(w.live, ro.split(40))
	w.log("the rival asks for %v (refused: %t)", ro.actions, err != nil)
	w.live = afterWrites(w.live, changes.Update...)
}

// A modelCall is one call of a Router, and the rules that are particular to its verb.
type modelCall struct {
	name    string
	rollout *modelRollout
	invoke  func(live []*Ingress) (albaction.Changes, error)
	judge   func(*modelOutcome) error
}

func (w *modelWorld) setWeights(ro *modelRollout, s albaction.Split) modelCall {
	return modelCall{
		name:    fmt.Sprintf("SetWeights(%v, stable %s, others %v, total %d, stickiness %v)", s.Actions, s.Stable.Service, s.Others, s.Total, s.Stickiness),
		rollout: ro,
		invoke:  func(live []*Ingress) (albaction.Changes, error) { return w.router(ro).SetWeights(live, s) },
		judge:   func(o *modelOutcome) error { return o.judgeSetWeights(s) },
	}
}

func (w *modelWorld) abort(ro *modelRollout) modelCall {
	return modelCall{
		name:    fmt.Sprintf("Abort(%v, stable %s, port %d, total %d)", ro.actions, ro.stable, ro.port, ro.total),
		rollout: ro,
		// An abort ignores the weight of the canary.
		invoke: func(live []*Ingress) (albaction.Changes, error) { return w.router(ro).Abort(live, ro.split(30)), nil },
		judge:  (*modelOutcome).judgeAbort,
	}
}

// invalidAbort is an abort whose Split the Router must refuse, so that it goes by the record.
func (w *modelWorld) invalidAbort(r testkit.Rand, ro *modelRollout) modelCall {
	s := testkit.Pick(r, ro.split(0), albaction.Split{})
	s.Total = 5000
	return modelCall{
		name:    fmt.Sprintf("Abort(%+v)", s),
		rollout: ro,
		invoke:  func(live []*Ingress) (albaction.Changes, error) { return w.router(ro).Abort(live, s), nil },
		judge:   (*modelOutcome).judgeAbortByRecord,
	}
}

// abortWithMistypedPrefix does nothing unless the record has all of the
// rollout's actions, since only the record can show that a prefix is wrong.
func (w *modelWorld) abortWithMistypedPrefix(ro *modelRollout) error {
	for _, ing := range w.live {
		for _, name := range ro.actions {
			if lbReadRecords(ing).entry(name).Owner != ro.name {
				return nil
			}
		}
	}
	router := w.router(ro)
	router.Owner.Prefix = "alb.ingress.kubernetes.oi"
	return w.commit(modelCall{
		name:    "Abort with a mistyped prefix",
		rollout: ro,
		invoke:  func(live []*Ingress) (albaction.Changes, error) { return router.Abort(live, ro.split(0)), nil },
		judge:   (*modelOutcome).judgeAbortByRecord,
	})
}

func (w *modelWorld) setHeaderRoute(ro *modelRollout, name string) modelCall {
	h := albaction.HeaderRoute{
		Name:    name,
		Base:    ro.baseOf(name),
		Headers: map[string][]string{ro.headerOf(name): {"on"}},
		Target:  at(ro.canary, ro.port, 0),
	}
	return modelCall{
		name:    fmt.Sprintf("SetHeaderRoute(%s, %v)", name, h.Target),
		rollout: ro,
		invoke:  func(live []*Ingress) (albaction.Changes, error) { return w.router(ro).SetHeaderRoute(live, h) },
		judge:   func(o *modelOutcome) error { return o.judgeSetHeaderRoute(name) },
	}
}

func (w *modelWorld) removeHeaderRoutes(ro *modelRollout, names []string) modelCall {
	return modelCall{
		name:    fmt.Sprintf("RemoveHeaderRoutes(%v)", names),
		rollout: ro,
		invoke: func(live []*Ingress) (albaction.Changes, error) {
			return w.router(ro).RemoveHeaderRoutes(live, names...), nil
		},
		judge: func(o *modelOutcome) error { return o.judgeRemoveHeaderRoutes(names) },
	}
}

func (w *modelWorld) release(ro *modelRollout) modelCall {
	return modelCall{
		name:    "Release",
		rollout: ro,
		invoke:  func(live []*Ingress) (albaction.Changes, error) { return w.router(ro).Release(live), nil },
		judge:   (*modelOutcome).judgeRelease,
	}
}

// commit makes a call and keeps its writes.
func (w *modelWorld) commit(call modelCall) error {
	outcome, err := w.try(call)
	w.log("%s: %s (refused: %t)", call.rollout.name, call.name, outcome.err != nil)
	w.live = afterWrites(w.live, outcome.changes.Update...)
	return err
}

// try makes a call and judges it. The error tells the whole story.
func (w *modelWorld) try(call modelCall) (*modelOutcome, error) {
	var copies []*Ingress
	for _, ing := range w.live {
		copies = append(copies, ing.DeepCopy())
	}
	changes, refusal := call.invoke(w.live)
	outcome := newModelOutcome(w, call.rollout, changes, refusal)

	err := errors.Join(outcome.judgeContract(call, copies), outcome.judgeUsersWork(), call.judge(outcome))
	if err == nil {
		return outcome, nil
	}
	story := []string{
		"in " + call.rollout.name + ": " + call.name,
		"after:\n  " + strings.Join(w.history, "\n  "),
		fmt.Sprint("error: ", refusal),
	}
	for _, finding := range changes.Findings {
		if finding.Code == albaction.CodeNotApplied {
			story = append(story, fmt.Sprint("finding: ", finding))
		}
	}
	for _, c := range outcome.ingresses {
		story = append(story, c.describe(call.rollout))
	}
	return outcome, fmt.Errorf("%w\n%s", err, strings.Join(story, "\n"))
}

// describe shows the rollout's annotations, the records and the paths, and what the call made of them.
func (c *modelChange) describe(ro *modelRollout) string {
	lines := []string{c.before.Name + ":"}
	show := func(name, before, after string) {
		lines = append(lines, fmt.Sprintf("  %s: %s", name, strings.Join(strings.Fields(before), " ")))
		if after != before {
			lines = append(lines, "    becomes "+strings.Join(strings.Fields(after), " "))
		}
	}
	for _, key := range c.annotationKeys() {
		if strings.Contains(key, ro.name) || key == recordKey || key == argoKey {
			show(strings.TrimPrefix(key, alb), c.before.Annotations[key], c.after.Annotations[key])
		}
	}
	show("paths", strings.Join(paths(c.before.Ingress), ", "), strings.Join(paths(c.after.Ingress), ", "))
	return strings.Join(lines, "\n")
}
