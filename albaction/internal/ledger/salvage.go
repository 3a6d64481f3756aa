package ledger

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/noclobber/noclobber/albaction/internal/rules"
	"github.com/noclobber/noclobber/internal/record"
)

// Remains are what can still be told from a record that cannot be read whole.
type Remains struct {
	// Owners are all the names that the record holds.
	Owners sets.Set[string]
	// OwnerByKey has those entries whose key and owner are both intact.
	OwnerByKey map[rules.ActionKey]string
}

// Salvage reads what it can of the record in an Ingress's annotations.
func Salvage(annotations map[string]string) Remains {
	remains := Remains{Owners: sets.New[string](), OwnerByKey: map[rules.ActionKey]string{}}
	fragments := slices.DeleteFunc(record.Salvage(annotations[Key]), func(f record.Fragment) bool { return f.Text == "" })
	ownerByObject := map[int]string{}
	for _, fragment := range fragments {
		if fragment.Key == "owner" {
			remains.Owners.Insert(fragment.Text)
			ownerByObject[fragment.Object] = fragment.Text
		}
	}
	for _, fragment := range fragments {
		owner := ownerByObject[fragment.Object]
		if fragment.Key == "key" && owner != "" {
			remains.OwnerByKey[rules.ActionKey(fragment.Text)] = owner
		}
	}
	return remains
}

// NameOthers reports whether the record holds any name but this owner's.
func (r Remains) NameOthers(owner string) bool { return r.Owners.Clone().Delete(owner).Len() > 0 }
