package ownership

import (
	"github.com/noclobber/noclobber/internal/record"
	"slices"
)

// Claims says who set each key of one map. It is stored on users' objects: see
// docs/records.md.
type Claims map[string]Claim

// A Claim holds only while the key has the value that its owners wrote. That is
// how a person's edit is noticed.
type Claim struct {
	Hash   string   `json:"hash"`
	Owners []string `json:"owners"`
}

// Complete reports whether every claim has a hash and named owners.
func (c Claims) Complete() bool {
	for _, claim := range c {
		if claim.Hash == "" || len(claim.Owners) == 0 || slices.Contains(claim.Owners, "") {
			return false
		}
	}
	return true
}

// ownersOf returns the owners of key while it has value. It returns none if
// someone has edited the value since they wrote it.
func (c Claims) ownersOf(key, value string) []string {
	claim := c[key]
	if claim.Hash != record.Hash(value) {
		return nil
	}
	return claim.Owners
}

func without(owners []string, name string) []string {
	return slices.DeleteFunc(slices.Clone(owners), func(owner string) bool { return owner == name })
}
