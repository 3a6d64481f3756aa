package albaction_test

import (
	"slices"
	"testing"

	"github.com/noclobber/noclobber/albaction"
	"github.com/noclobber/noclobber/internal/testkit"
)

// FuzzAbort damages the action and the record of an Ingress in mid-rollout.
func FuzzAbort(f *testing.F) {
	_, midway := midRollout(f)
	record := midway.Annotations[recordKey]
	for _, action := range []string{midway.Annotations[stableKey], canaryAt50, argoSticky, redirect, "{}"} {
		f.Add(action, record)
		f.Add(action, record[:100])
	}
	f.Fuzz(func(t *testing.T, action, record string) {
		s := newScene(t, "")
		s.live[0] = annotated(midway, stableKey, action, recordKey, record)
		_, errBefore := albaction.Owners(s.live[0])

		s.abort(canaryOnPort80(0))

		_, errAfter := albaction.Owners(s.live[0])
		testkit.Equal(t, errBefore == nil, errAfter == nil)
		config, err := decode(s.annotation(stableKey))
		canaryHasWeight := slices.ContainsFunc(config.Targets, func(target Target) bool {
			return target.Service == "shop-canary" && (target.Weight > 0 || len(config.Targets) == 1)
		})
		if err == nil && canaryHasWeight && !s.hasFinding(albaction.CodeNotApplied) {
			t.Fatalf("the canary silently keeps traffic: %s", s.annotation(stableKey))
		}
	})
}
