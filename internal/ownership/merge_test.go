package ownership_test

import (
	"errors"
	"fmt"
	"maps"
	"testing"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/noclobber/noclobber"
	"github.com/noclobber/noclobber/internal/ownership"
	"github.com/noclobber/noclobber/internal/testkit"
)

type keys = map[string]string

// These are the first 8 bytes of the SHA-256 of "1" and of "2".
const (
	hashOf1 = "6b86b273ff34fce1"
	hashOf2 = "d4735e3a265e16ee"
)

func claimed(hash string, owners ...string) ownership.Claims {
	return ownership.Claims{"key": {Hash: hash, Owners: owners}}
}

func labels(values keys, claims ownership.Claims) ownership.Section {
	return ownership.Section{Values: values, Claims: claims, PathOf: field.NewPath("labels").Key}
}

func ExampleMerger_MergeSection() {
	live := ownership.Section{Values: map[string]string{"team": "web"}, PathOf: field.NewPath("labels").Key}
	merged, changed, err := ownership.Merger{Owner: "shop"}.MergeSection(live, map[string]string{"track": "canary"})
	fmt.Println(merged.Values, merged.Claims["track"].Owners, changed, err)
	// Output: map[team:web track:canary] [shop] true <nil>
}

func TestMergeSection(t *testing.T) {
	one := keys{"key": "1"}
	two := keys{"key": "2"}
	tests := map[string]struct {
		live        ownership.Section
		desired     keys
		force       bool
		wantValues  keys
		wantClaims  ownership.Claims
		wantChanged bool
	}{
		"an absent key is set": {
			live: labels(nil, nil), desired: one,
			wantValues: one, wantClaims: claimed(hashOf1, "me"), wantChanged: true,
		},
		"the owner's key is updated": {
			live: labels(one, claimed(hashOf1, "me")), desired: two,
			wantValues: two, wantClaims: claimed(hashOf2, "me"), wantChanged: true,
		},
		"the owner's key is removed": {
			live:       labels(one, claimed(hashOf1, "me")),
			wantValues: keys{}, wantClaims: ownership.Claims{}, wantChanged: true,
		},
		"a repeat changes nothing": {
			live: labels(one, claimed(hashOf1, "me")), desired: one,
			wantValues: one, wantClaims: claimed(hashOf1, "me"),
		},
		"another owner's value is shared": {
			live: labels(one, claimed(hashOf1, "you")), desired: one,
			wantValues: one, wantClaims: claimed(hashOf1, "me", "you"), wantChanged: true,
		},
		"a shared key outlives one owner": {
			live:       labels(one, claimed(hashOf1, "me", "you")),
			wantValues: one, wantClaims: claimed(hashOf1, "you"), wantChanged: true,
		},
		"a person's value stays unclaimed": {
			live: labels(one, nil), desired: one,
			wantValues: one, wantClaims: ownership.Claims{},
		},
		"an edited key outlives its owner": {
			live:       labels(two, claimed(hashOf1, "me")),
			wantValues: two, wantClaims: ownership.Claims{}, wantChanged: true,
		},
		"Force takes a key from all its owners": {
			live: labels(one, claimed(hashOf1, "me", "you")), desired: two, force: true,
			wantValues: two, wantClaims: claimed(hashOf2, "me"), wantChanged: true,
		},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			merger := ownership.Merger{Owner: "me", Force: test.force}
			got, changed, err := merger.MergeSection(test.live, test.desired)
			testkit.OK(t, err)
			testkit.Equal(t, test.wantValues, got.Values)
			testkit.Equal(t, test.wantClaims, got.Claims)
			testkit.Equal(t, test.wantChanged, changed)
		})
	}
}

func TestDefaultIsNobodysUntilClaimed(t *testing.T) {
	merger := ownership.Merger{Owner: "me"}
	live := labels(keys{"key": "1"}, nil)
	live.Defaults = keys{"key": "1"}
	got, _, err := merger.MergeSection(live, keys{"key": "2"})
	testkit.OK(t, err)
	testkit.Equal(t, claimed(hashOf2, "me"), got.Claims)

	live.Claims = claimed(hashOf1, "you")
	_, _, err = merger.MergeSection(live, keys{"key": "2"})
	testkit.Refused(t, err, `owner "you"`)
}

func TestPermanentKeyKeepsItsClaim(t *testing.T) {
	live := labels(keys{"key": "1"}, claimed(hashOf1, "me"))
	live.Permanent = []string{"key"}
	got, changed, err := ownership.Merger{Owner: "me"}.MergeSection(live, nil)
	testkit.OK(t, err)
	testkit.Equal(t, false, changed)
	testkit.Equal(t, live.Claims, got.Claims)
}

func TestRefusalNamesTheOtherOwner(t *testing.T) {
	tests := map[string]struct {
		claims     ownership.Claims
		wantOwner  string
		wantPhrase string
	}{
		"a person's key":        {wantPhrase: "a person or another tool"},
		"a key a person edited": {claims: claimed(hashOf2, "you"), wantPhrase: "a person or another tool"},
		"a shared key":          {claims: claimed(hashOf1, "me", "you"), wantOwner: "you", wantPhrase: `: owner "you" set`},
		"two other owners":      {claims: claimed(hashOf1, "a", "b"), wantOwner: "a", wantPhrase: `owner "a" and owner "b"`},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			merger := ownership.Merger{Owner: "me"}
			_, _, err := merger.MergeSection(labels(keys{"key": "1"}, test.claims), keys{"key": "3"})
			testkit.Refused(t, err, "labels[key]", test.wantPhrase)
			var refusal *noclobber.NotOwnedError
			testkit.Equal(t, true, errors.As(err, &refusal))
			testkit.Equal(t, test.wantOwner, refusal.Owner)
		})
	}
}

func TestSelectorClaimsNeedWithSelector(t *testing.T) {
	withSelector := ownership.Merger{Owner: "me", WithSelector: true}
	live, _, err := withSelector.Merge(ownership.Maps{}, ownership.Maps{Selector: keys{"app": "1"}})
	testkit.OK(t, err)
	wantRecord := `{"selector":{"app":{"hash":"` + hashOf1 + `","owners":["me"]}},"version":1}`
	testkit.Equal(t, keys{ownership.RecordKey: wantRecord}, live.Annotations)

	_, changed, err := ownership.Merger{Owner: "me"}.Merge(live, ownership.Maps{})
	testkit.OK(t, err)
	testkit.Equal(t, false, changed)

	withdrawn, _, err := withSelector.Merge(live, ownership.Maps{})
	testkit.OK(t, err)
	testkit.Equal(t, ownership.Maps{}, withdrawn)
}

func TestIncompleteRecordIsRefused(t *testing.T) {
	entries := map[string]string{
		"no hash":               `"key":{"owners":["me"]}`,
		"no owners":             `"key":{"hash":"0"}`,
		"an owner with no name": `"key":{"hash":"0","owners":[""]}`,
		"a claim on the record": `"noclobber/metadata":{"hash":"0","owners":["me"]}`,
	}
	for name, entry := range entries {
		t.Run(name, func(t *testing.T) {
			live := ownership.Maps{Annotations: keys{ownership.RecordKey: `{"annotations":{` + entry + `},"version":1}`}}
			_, _, err := ownership.Merger{Owner: "me"}.Merge(live, ownership.Maps{})
			testkit.Refused(t, err, "unreadable")
		})
	}
}

func TestProperties(t *testing.T) {
	// The first map is a person's, and the second is the owner's.
	generate := func(r testkit.Rand) [2]keys {
		both := [2]keys{{"persons": "1"}, {}}
		for range r.Intn(6) {
			both[r.Intn(2)][testkit.Pick(r, "a", "b", "c")] = testkit.Pick(r, "1", "2")
		}
		return both
	}
	testkit.Property(t, "without Force, a person's keys keep their values", generate, func(fresh func() [2]keys) error {
		persons, desired := fresh()[0], fresh()[1]
		want := maps.Clone(desired)
		maps.Copy(want, persons)
		hasConflict := false
		for key, value := range desired {
			hasConflict = hasConflict || want[key] != value
		}

		merged, _, err := ownership.Merger{Owner: "me"}.MergeSection(labels(persons, nil), desired)
		return errors.Join(testkit.Same(want, merged.Values), testkit.Same(hasConflict, err != nil))
	})
}
