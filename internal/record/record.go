// Package record holds what all stored noclobber/* annotations have in common:
// the version and strict decoding.
package record

import (
	"encoding/json"
	"strings"

	"github.com/noclobber/noclobber/internal/fault"
	"github.com/noclobber/noclobber/internal/jsonedit"
)

const (
	// Prefix begins the key of every record.
	Prefix = "noclobber/"
	// Version is the format that this release writes, and the newest it reads.
	Version = 1
)

// Open returns the root object of a record whose version this release reads.
func Open(key, text string) (jsonedit.Value, error) {
	root, err := jsonedit.Parse(text)
	if err != nil {
		return root, Unreadable(key, err.Error())
	}
	var found [1]jsonedit.Member
	root.Lookup([]string{"version"}, found[:])
	version, ok := found[0].Int32()
	switch {
	case !ok || version < 1:
		return root, Unreadable(key, "it has no valid version")
	case version > Version:
		return root, fault.Invalid(fault.Annotation(key),
			"the record has version %d, newer than this release's %d; upgrade noclobber", version, Version)
	}
	return root, nil
}

// Decode refuses unknown members, which a rewrite would lose.
func Decode[T any](key string, v jsonedit.Value) (T, error) {
	var out T
	decoder := json.NewDecoder(strings.NewReader(v.Raw))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&out); err != nil {
		return out, Unreadable(key, err.Error())
	}
	if repeated := repeatedKey(v); repeated != "" {
		return out, Unreadable(key, "it repeats the key "+repeated)
	}
	return out, nil
}

func repeatedKey(v jsonedit.Value) (repeated string) {
	seen := map[string]bool{}
	v.Each(func(key, value jsonedit.Value) {
		if name := key.Text(); key.Exists() && seen[name] {
			repeated = key.Raw
		} else if repeated == "" {
			seen[name] = true
			repeated = repeatedKey(value)
		}
	})
	return repeated
}

// Unreadable is the error for a record that is broken or is not ours.
func Unreadable(key, reason string) error {
	return fault.Invalid(fault.Annotation(key),
		"the record is unreadable (%s); restore it, or remove the annotation to forget who owns what", reason)
}
