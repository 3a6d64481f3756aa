package router

import (
	"github.com/noclobber/noclobber/albaction/internal/rules"
	"github.com/noclobber/noclobber/albaction/internal/weights"
	"github.com/noclobber/noclobber/internal/fault"
)

// This file deals with an owner's prefix that is not the default one, and may be a typo.

// keyWithWeights returns key, unless that action is missing and the owner has
// recorded one of the same name under another prefix.
func (e *edit) keyWithWeights(key rules.ActionKey) rules.ActionKey {
	if key.Prefix() == rules.DefaultPrefix || e.draft.ActionText(key) != "" {
		return key
	}
	for _, entry := range weights.EntriesOf(e.draft) {
		if entry.Key != key && entry.Key.Name() == key.Name() {
			return entry.Key
		}
	}
	return key
}

// staysUnderFormerPrefix reports, with a finding, that a retreat to weight 0 would
// create an action that the owner already has under another prefix. The recorded
// action then follows the retreat, and no second one is made.
func (e *edit) staysUnderFormerPrefix(key rules.ActionKey, split *weights.Split) bool {
	former := e.keyWithWeights(key)
	if e.isRaise() || split.OthersWeight() > 0 || former == key {
		return false
	}
	e.draft.Findings.Add(CodePrefixChanged, former.Path(),
		"the rollout's annotation prefix is %q, but its action is this one, so traffic was taken back here; check the prefix", key.Prefix())
	return true
}

// doubtPrefix fails a retreat that passes by an action of the same name under the
// default prefix, if that has no owner and gives the canary more.
func (e *edit) doubtPrefix(key rules.ActionKey, split *weights.Split) {
	if e.isRaise() || key.Prefix() == rules.DefaultPrefix {
		return
	}
	usual := rules.KeyOf(rules.DefaultPrefix, key.Name())
	isUnowned := e.draft.OtherOwner(usual) == "" && weights.EntryFor(e.draft, usual, split) == nil
	if isUnowned && weights.GivesOthersTooMuch(e.draft, usual, split) {
		e.fail(fault.Invalid(usual.Path(),
			"the canary keeps its weight in this action, since the rollout's annotation prefix is %q; check the prefix", key.Prefix()))
	}
}
