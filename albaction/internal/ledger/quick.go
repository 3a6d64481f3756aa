package ledger

// This file exists for speed. Every reconcile reads the record, and with
// encoding/json alone BenchmarkSetWeights takes about 1.5 times as long. The
// functions here read the common record, which has only weights, in the form
// that Encode writes. They give up on anything else, and record.Read takes over.

import (
	"github.com/noclobber/noclobber/albaction/internal/rules"
	"github.com/noclobber/noclobber/internal/jsonedit"
	"github.com/noclobber/noclobber/internal/record"
)

func decodeQuickly(text string) (stored storedLedger, ok bool) {
	document, err := jsonedit.Open(text)
	if err != nil {
		return storedLedger{}, false
	}
	defer document.Close()

	var q quickDecoder
	q.object(document.Root(), func(key string, value jsonedit.Node) {
		switch key {
		case "actions":
			q.array(value, func(element jsonedit.Node) { stored.Actions = append(stored.Actions, q.action(element)) })
		case "version":
			stored.Version = int(q.integer(value))
		default:
			q.gaveUp = true
		}
	})
	return stored, !q.gaveUp && stored.Version == record.Version
}

type quickDecoder struct{ gaveUp bool }

func (q *quickDecoder) action(object jsonedit.Node) storedAction {
	var action storedAction
	q.object(object, func(key string, value jsonedit.Node) {
		switch key {
		case "key":
			action.Key = rules.ActionKey(q.text(value))
		case "others":
			q.array(value, func(element jsonedit.Node) { action.Others = append(action.Others, q.target(element)) })
		case "owner":
			action.Owner = q.text(value)
		case "stable":
			action.Stable = q.target(value)
		case "total":
			action.Total = q.integer(value)
		default:
			q.gaveUp = true
		}
	})
	return action
}

func (q *quickDecoder) target(object jsonedit.Node) storedTarget {
	var target storedTarget
	q.object(object, func(key string, value jsonedit.Node) {
		switch key {
		case "added":
			q.require(value.Value().Raw == "true")
			target.Added = true
		case "port":
			target.Port = q.text(value)
		case "service":
			target.Service = q.text(value)
		case "was":
			target.Was = q.text(value)
		default:
			q.gaveUp = true
		}
	})
	return target
}

// object needs the keys in sorted order, which also rules out a repeated one.
func (q *quickDecoder) object(object jsonedit.Node, read func(key string, value jsonedit.Node)) {
	q.require(object.Value().IsObject())
	previous := ""
	for member := object.First(); member.Exists() && !q.gaveUp; member = member.Next() {
		key := member.Key().Text()
		q.require(key > previous)
		read(key, member)
		previous = key
	}
}

func (q *quickDecoder) array(array jsonedit.Node, read func(element jsonedit.Node)) {
	q.require(array.Value().IsArray() && array.First().Exists())
	for element := array.First(); element.Exists() && !q.gaveUp; element = element.Next() {
		read(element)
	}
}

func (q *quickDecoder) text(node jsonedit.Node) string {
	q.require(node.Value().IsString())
	return node.Value().Text()
}

func (q *quickDecoder) integer(node jsonedit.Node) int32 {
	n, ok := node.Value().Int32()
	q.require(ok)
	return n
}

func (q *quickDecoder) require(ok bool) { q.gaveUp = q.gaveUp || !ok }
