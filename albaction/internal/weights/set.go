package weights

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/noclobber/noclobber/albaction/internal/argo"
	"github.com/noclobber/noclobber/albaction/internal/draft"
	"github.com/noclobber/noclobber/albaction/internal/forward"
	"github.com/noclobber/noclobber/albaction/internal/ledger"
	"github.com/noclobber/noclobber/albaction/internal/rules"
	"github.com/noclobber/noclobber/internal/ownership"
)

// Set writes the split to one action, and records the owner's claim. After an
// error the draft's Ingress and ledger are as they were.
func Set(d *draft.Draft, key rules.ActionKey, s *Split, caller Caller) error {
	err := checkKey(d, key)
	if err != nil {
		return err
	}
	text := d.ActionText(key)
	if caller != Direct {
		text = textForRouter(d, key)
	}

	var next outcome
	action, err := forward.Open(string(key), text)
	step := step{draft: d, caller: caller, action: &action, last: lastEntry(d, &action)}
	if err == nil {
		next, err = step.apply(s)
	}
	if err != nil && s.Overwrite {
		next, err = step.overwrite(s)
	}
	if err != nil {
		return err
	}
	err = checkLogin(d, &action, s.Stable, next.text)
	if err != nil {
		return err
	}

	d.SetAnnotation(string(key), next.text)
	d.Ledger.PutAction(ledger.Action{Key: key, Owner: d.Owner.Name, Claim: next.claim, Stickiness: next.stickiness})
	return nil
}

// IsAbsent reports whether a Router takes an annotation's value for no action.
// That includes {}, which manifests for argo-rollouts use to reserve the key.
func IsAbsent(text string) bool {
	text = strings.TrimSpace(text)
	if text == "" {
		return true
	}
	isBraced := strings.HasPrefix(text, "{") && strings.HasSuffix(text, "}")
	return isBraced && strings.TrimSpace(text[1:len(text)-1]) == ""
}

// textForRouter returns an action's value, or "" if it [IsAbsent].
func textForRouter(d *draft.Draft, key rules.ActionKey) string {
	if IsAbsent(d.ActionText(key)) {
		return ""
	}
	return d.ActionText(key)
}

func checkKey(d *draft.Draft, key rules.ActionKey) error {
	err := d.CheckOwnership(key)
	if err != nil {
		return err
	}
	if d.IsRoute(key) {
		return field.Forbidden(key.Path(), "it is a header route; name its base action")
	}
	if d.ActionText(key) == "" {
		return ownership.CheckKey(string(key))
	}
	return nil
}

// lastEntry returns what the owner controlled in the action before this call,
// by our record or else by argo-rollouts'. It is nil on the first call.
func lastEntry(d *draft.Draft, action *forward.Action) *ledger.Action {
	recorded := d.Ledger.Action(rules.ActionKey(action.Key))
	if recorded != nil {
		return recorded
	}
	if slices.Contains(d.Argo().KeysOf(d.Owner.Name), action.Key) {
		return argo.Adopt(action, d.Owner.Name)
	}
	return nil
}
