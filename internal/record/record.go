// Package record reads the noclobber/* annotations. It holds what they all have
// in common: the version, and strict decoding.
package record

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"

	strictjson "sigs.k8s.io/json"

	"github.com/noclobber/noclobber/internal/fault"
)

const (
	// Prefix begins the key of every record.
	Prefix = "noclobber/"
	// Version is the format that this release writes, and the newest it reads.
	Version = 1
)

// ErrNewer marks the error for a record that a later release wrote.
var ErrNewer = errors.New("a newer record")

// Header is embedded in the type of each record. It comes last there, so that
// the keys are written in sorted order.
type Header struct {
	Version int `json:"version"`
}

func (h Header) version() int { return h.Version }

// Read decodes the record that is stored under key. It refuses an unknown or
// repeated member, which a rewrite would lose, and any version but [Version].
func Read[T interface{ version() int }](key, text string) (T, error) {
	var record, none T
	// This is Kubernetes' copy of encoding/json, which also reports repeated members.
	strictErrs, err := strictjson.UnmarshalStrict([]byte(text), &record)
	if err == nil && len(strictErrs) > 0 {
		err = strictErrs[0]
	}
	if err != nil || record.version() != Version {
		return none, refusal(key, text, err)
	}
	return record, nil
}

// refusal blames the version first, since another version may have any members.
func refusal(key, text string, decodeErr error) error {
	var header Header
	err := json.Unmarshal([]byte(text), &header)
	switch {
	case errors.As(err, new(*json.SyntaxError)):
		return Unreadable(key, err.Error())
	case header.Version > Version:
		return fault.Mark(ErrNewer, fault.Invalid(fault.Annotation(key),
			"the record has version %d, newer than this release's %d; upgrade noclobber", header.Version, Version))
	case header.Version < Version || decodeErr == nil:
		return Unreadable(key, "it has no valid version")
	default:
		return Unreadable(key, decodeErr.Error())
	}
}

// Hash identifies a value in a record that does not hold the value itself.
func Hash(value string) string {
	sum := sha256.Sum256([]byte(value))
	return hex.EncodeToString(sum[:8])
}

// Unreadable is the error for a record that is broken or is not ours.
func Unreadable(key, reason string) error {
	return fault.Invalid(fault.Annotation(key),
		"the record is unreadable (%s); restore it, or remove the annotation to forget who owns what", reason)
}
