package main

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/noclobber/noclobber/albaction"
)

// leaveArgoRecord takes an adopted action out of Argo Rollouts' record, in
// place. The stock controller resets an action in that record, stickiness and
// weights included, once the Rollout has no alb block directly under
// trafficRouting. It cannot reset a header route, so those stay listed until
// the Router removes them.
func leaveArgoRecord(ingress *albaction.Ingress, rollout, action string) {
	var keysByRollout map[string][]string
	err := json.Unmarshal([]byte(ingress.Annotations[albaction.ArgoRecordKey]), &keysByRollout)
	isAction := func(key string) bool { return strings.HasSuffix(key, "/actions."+action) }
	if err != nil || !slices.ContainsFunc(keysByRollout[rollout], isAction) {
		return
	}

	keysByRollout[rollout] = slices.DeleteFunc(keysByRollout[rollout], isAction)
	if len(keysByRollout[rollout]) == 0 {
		delete(keysByRollout, rollout)
	}
	if len(keysByRollout) == 0 {
		delete(ingress.Annotations, albaction.ArgoRecordKey)
		return
	}
	// A map of strings always encodes.
	record, _ := json.Marshal(keysByRollout)
	ingress.Annotations[albaction.ArgoRecordKey] = string(record)
}
