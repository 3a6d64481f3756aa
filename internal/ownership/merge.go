// Package ownership merges an object's string maps as server-side apply would,
// with the owners kept in an annotation.
package ownership

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/noclobber/noclobber/internal/fault"
	"github.com/noclobber/noclobber/internal/jsonedit"
	"github.com/noclobber/noclobber/internal/owner"
	"github.com/noclobber/noclobber/internal/record"
	"github.com/noclobber/noclobber/internal/sizelimit"
)

// Maps are the maps of one object.
type Maps struct{ Annotations, Labels, Selector map[string]string }

// Merger merges for one owner.
type Merger struct {
	Owner string
	Force bool
	// WithSelector is false for callers that cannot see the selector, so that
	// its claims stay as they are.
	WithSelector bool
}

var (
	annotationsPath = field.NewPath("metadata", "annotations")
	labelsPath      = field.NewPath("metadata", "labels")
	selectorPath    = field.NewPath("spec", "selector")
)

// Merge has the contract of annotations.Merge.
func (m Merger) Merge(live, desired Maps) (merged Maps, changed bool, err error) {
	if err := fault.Join(sizelimit.Check(live.Annotations), sizelimit.Check(desired.Annotations)); err != nil {
		return Maps{}, false, err
	}
	l, err := readLedger(live.Annotations)
	if err := fault.Join(err, owner.CheckName("owner", m.Owner), validate(desired)); err != nil {
		return Maps{}, false, err
	}

	s := merging{Merger: m}
	merged.Annotations = s.merge(annotationsPath, &l.Annotations, live.Annotations, desired.Annotations)
	merged.Labels = s.merge(labelsPath, &l.Labels, live.Labels, desired.Labels)
	if m.WithSelector {
		merged.Selector = s.merge(selectorPath, &l.Selector, live.Selector, desired.Selector)
	}
	if len(s.errs) > 0 {
		return Maps{}, false, fault.Join(s.errs...)
	}
	if !s.changed {
		return live, false, nil
	}

	if l.isEmpty() {
		delete(merged.Annotations, RecordKey)
	} else {
		put(&merged.Annotations, RecordKey, jsonedit.Encode(l))
	}
	if err := sizelimit.Check(merged.Annotations); err != nil {
		return Maps{}, false, err
	}
	return Maps{nilIfEmpty(merged.Annotations), nilIfEmpty(merged.Labels), nilIfEmpty(merged.Selector)}, true, nil
}

type merging struct {
	Merger
	changed bool
	errs    []error
}

// merge returns the merged copy of live and brings claimed up to date.
func (s *merging) merge(path *field.Path, claimed *claims, live, desired map[string]string) map[string]string {
	merged := maps.Clone(live)
	for key, c := range *claimed {
		if _, wanted := desired[key]; wanted || !slices.Contains(c.Owners, s.Owner) {
			continue
		}
		s.changed = true
		c.Owners = slices.DeleteFunc(c.Owners, func(owner string) bool { return owner == s.Owner })
		if len(c.Owners) > 0 {
			(*claimed)[key] = c
			continue
		}
		delete(*claimed, key)
		if c.Hash == hash(live[key]) {
			delete(merged, key)
		}
	}

	for key, want := range desired {
		have, exists := live[key]
		c := (*claimed)[key]
		if !exists || c.Hash != hash(have) {
			c = claim{}
		}
		switch {
		case exists && have == want:
			// A person's key stays unclaimed, so it outlives every owner.
			if len(c.Owners) == 0 || slices.Contains(c.Owners, s.Owner) {
				continue
			}
			c.Owners = append(c.Owners, s.Owner)
			slices.Sort(c.Owners)
		case !exists || s.Force || slices.Equal(c.Owners, []string{s.Owner}):
			put(&merged, key, want)
			c = claim{hash(want), []string{s.Owner}}
		default:
			s.errs = append(s.errs, owner.NotOwned(s.firstOtherOwner(c), path.Key(key),
				"%s set it to another value; use that value, drop the key, or take it over with Force", s.holders(c)))
			continue
		}
		s.changed = true
		put(claimed, key, c)
	}
	return merged
}

func (s *merging) firstOtherOwner(c claim) string {
	for _, name := range c.Owners {
		if name != s.Owner {
			return name
		}
	}
	return owner.Nobody
}

func (s *merging) holders(c claim) string {
	var names []string
	for _, owner := range c.Owners {
		if owner != s.Owner {
			names = append(names, fmt.Sprintf("owner %q", owner))
		}
	}
	if len(names) == 0 {
		return "a person or another tool"
	}
	return strings.Join(names, " and ")
}

func validate(desired Maps) error {
	var errs []error
	for key := range desired.Annotations {
		errs = append(errs, CheckKey(key))
		if strings.HasPrefix(key, record.Prefix) {
			errs = append(errs, field.Forbidden(annotationsPath.Key(key), "noclobber keeps its records under this prefix; use another"))
		}
	}
	return fault.Join(append(errs,
		fault.List(metavalidation.ValidateLabels(desired.Labels, labelsPath)),
		fault.List(metavalidation.ValidateLabels(desired.Selector, selectorPath)))...)
}

// CheckKey gives the API server's verdict on an annotation key, which it
// lower-cases to check.
func CheckKey(key string) error {
	reasons := validation.IsQualifiedName(strings.ToLower(key))
	if len(reasons) == 0 {
		return nil
	}
	return field.Invalid(annotationsPath, key, "write the key as name or prefix/name: "+strings.Join(reasons, "; "))
}

func put[M ~map[string]V, V any](m *M, key string, value V) {
	if *m == nil {
		*m = M{}
	}
	(*m)[key] = value
}

func nilIfEmpty(m map[string]string) map[string]string {
	if len(m) == 0 {
		return nil
	}
	return m
}
