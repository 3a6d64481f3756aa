package draft

import (
	"encoding/json"
	"fmt"
	"hash/crc32"
	"slices"
	"strconv"

	"github.com/noclobber/noclobber/gatewayroute/internal/ledger"
	"github.com/noclobber/noclobber/gatewayroute/internal/spec"
	"github.com/noclobber/noclobber/internal/fault"
	"github.com/noclobber/noclobber/internal/split"
)

// note returns the record's entry for a backend, before the rule is edited.
func (c choice) note(held split.Held[spec.Backend]) ledger.Target {
	target := ledger.Target{Backend: held.Backend, Added: held.Added}
	last := c.claim.Find(held.Backend)
	switch {
	case held.Added && last != nil && last.Added:
		target.Filters = last.Filters
	case held.Added:
		target.Filters = checksum(c.filtersToCopy())
	case c.claim == nil || !c.claim.Moved:
		target.Was = c.rule.soleWeight(held.Backend)
	case last != nil:
		target.Was = last.Was
	}
	return target
}

// soleWeight returns the ledger.Target.Was of a backend that has all of the rule's traffic, or else "".
func (r *rule) soleWeight(backend spec.Backend) string {
	ref := r.Find(backend)
	switch {
	case ref == nil || ref.Weight == 0 || int64(ref.Weight) != r.TotalWeight():
		return ""
	case !ref.HasWeight:
		return ledger.Omitted
	default:
		return strconv.Itoa(int(ref.Weight))
	}
}

// filtersToCopy returns the filters for an added backend. They are the stable
// backend's or, if the user does not list it, those of one that the user lists.
func (c choice) filtersToCopy() any {
	var added *spec.Ref
	for backend := range c.split.backends {
		ref := c.rule.Find(*backend)
		if c.userLists(*backend) {
			return ref.Filters
		}
		if added == nil {
			added = ref
		}
	}
	if added == nil {
		return nil
	}
	return added.Filters
}

func checksum(filters any) string {
	text, err := json.Marshal(filters)
	if filters == nil || err != nil {
		return ""
	}
	return fmt.Sprintf("%08x", crc32.ChecksumIEEE(text))
}

// A refList is a rule's backendRefs, which are copied on the first write.
type refList struct {
	refs    []spec.Ref
	changed bool
}

func (l *refList) writable() []spec.Ref {
	if !l.changed {
		l.refs = slices.Clone(l.refs)
		l.changed = true
	}
	return l.refs
}

func (l *refList) index(backend spec.Backend) int {
	for i := range l.refs {
		if l.refs[i].Backend == backend {
			return i
		}
	}
	return -1
}

// setWeight gives a backend a weight in all, and adds it with filters if it is absent.
func (l *refList) setWeight(backend spec.Backend, weight int32, filters any) {
	first := l.index(backend)
	if first < 0 {
		l.refs = append(l.writable(), spec.NewRef(backend, weight, filters))
		return
	}
	// Repeats of the backend keep as much of their weights as there is.
	for i := len(l.refs) - 1; i >= first; i-- {
		ref := l.refs[i]
		if ref.Backend != backend {
			continue
		}
		share := weight
		if i > first {
			share = min(weight, ref.Weight)
		}
		weight -= share
		if share != ref.Weight {
			l.writable()[i] = ref.WithWeight(share)
		}
	}
}

// apply writes an edit to a rule, or leaves the rule alone if the result would
// be invalid. claim is what the owner holds after the edit, or nil.
func (d *Draft) apply(r *rule, edit split.Edit[spec.Backend], claim *ledger.Claim, filters any) (changed bool, err error) {
	resting, isResting := r.restingWeight(edit, claim)
	list := refList{refs: r.Refs}
	for _, backend := range edit.Remove {
		list.refs = slices.DeleteFunc(list.writable(), func(ref spec.Ref) bool { return ref.Backend == backend })
	}
	for _, set := range edit.Set {
		if isResting && set.Backend == claim.Stable.Backend {
			set.Weight = resting
		}
		if set.Backend.Port == 0 && set.Backend.IsService() && list.index(set.Backend) < 0 {
			return false, fault.Invalid(r.RefsPath(), "there is no port to copy for %s; give the rollout its port", set.Backend)
		}
		list.setWeight(set.Backend, set.Weight, filters)
	}
	if len(list.refs) > max(spec.MaxRefs, len(r.Refs)) {
		return false, fault.Invalid(r.RefsPath(), "the rollout needs %d backends here, and the API allows %d; remove some", len(list.refs), spec.MaxRefs)
	}
	if isResting && claim.Stable.Was == ledger.Omitted {
		list.omitWeight(claim.Stable.Backend)
	}
	if claim != nil {
		list.refreshFilters(claim, filters)
	}

	if list.changed {
		r.Rule = r.WithRefs(list.refs)
		d.rulesChanged = true
	}
	return list.changed, nil
}

// restingWeight returns the weight that the user wrote for the stable backend,
// if the edit gives that backend all traffic. Any weight then means the same.
func (r *rule) restingWeight(edit split.Edit[spec.Backend], claim *ledger.Claim) (weight int32, isResting bool) {
	if claim == nil || claim.Stable.Was == "" {
		return 0, false
	}
	untouched := r.TotalWeight()
	for _, backend := range edit.Remove {
		untouched -= r.WeightOf(backend)
	}
	for _, set := range edit.Set {
		if (set.Backend == claim.Stable.Backend) != (set.Weight > 0) {
			return 0, false
		}
		untouched -= r.WeightOf(set.Backend)
	}
	if claim.Stable.Was == ledger.Omitted {
		return 1, untouched == 0
	}
	was, err := strconv.ParseInt(claim.Stable.Was, 10, 32)
	return int32(was), err == nil && was > 0 && untouched == 0
}

func (l *refList) omitWeight(backend spec.Backend) {
	i := l.index(backend)
	if i >= 0 && l.refs[i].HasWeight {
		l.writable()[i] = l.refs[i].WithoutWeight()
	}
}

// refreshFilters copies the user's edit of the stable backend's filters to the
// added backends, but for those whose filters a person has changed.
func (l *refList) refreshFilters(claim *ledger.Claim, filters any) {
	for target := range claim.Targets {
		i := l.index(target.Backend)
		if !target.Added || i < 0 || spec.SameValue(l.refs[i].Filters, filters) {
			continue
		}
		if checksum(l.refs[i].Filters) == target.Filters {
			l.writable()[i] = l.refs[i].WithFilters(filters)
			target.Filters = checksum(filters)
		}
	}
}
