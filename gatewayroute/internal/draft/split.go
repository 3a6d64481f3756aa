package draft

import (
	"slices"

	"github.com/noclobber/noclobber/gatewayroute/internal/ledger"
	"github.com/noclobber/noclobber/gatewayroute/internal/spec"
	"github.com/noclobber/noclobber/internal/fault"
	"github.com/noclobber/noclobber/internal/split"
)

// Other is a canary or an experiment, and its weight.
type Other = split.Weighted[spec.Backend]

// Split is the wanted division of traffic. A port of 0 is found in each rule.
type Split struct {
	Stable    spec.Backend
	Others    []Other
	Total     int32
	RuleNames []string
}

// splitOf returns the split of a claim, with no weight for Others.
func splitOf(claim *ledger.Claim) Split {
	s := Split{Stable: claim.Stable.Backend, Total: claim.Total, RuleNames: claim.RuleNames}
	for _, other := range claim.Others {
		s.Others = append(s.Others, Other{Backend: other.Backend})
	}
	return s
}

// backends iterates over Stable and Others.
func (s *Split) backends(yield func(*spec.Backend) bool) {
	if !yield(&s.Stable) {
		return
	}
	for i := range s.Others {
		if !yield(&s.Others[i].Backend) {
			return
		}
	}
}

func (s *Split) covers(backend spec.Backend) bool {
	return s.Stable.Covers(backend) || s.coversAsOther(backend)
}

func (s *Split) coversAsOther(backend spec.Backend) bool {
	for i := range s.Others {
		if s.Others[i].Backend.Covers(backend) {
			return true
		}
	}
	return false
}

// count is the number of times that the split names exactly this backend.
func (s *Split) count(backend spec.Backend) int {
	count := 0
	for named := range s.backends {
		if *named == backend {
			count++
		}
	}
	return count
}

// weightIn adds up the present weights of the split's backends and of the claim's, which may be nil.
func (s *Split) weightIn(r *rule, claim *ledger.Claim) int64 {
	var sum int64
	for i := range r.Refs {
		ref := &r.Refs[i]
		if s.covers(ref.Backend) || (ref.Backend.Name != "" && claim.Find(ref.Backend) != nil) {
			sum += int64(ref.Weight)
		}
	}
	return sum
}

// followPorts returns the split with the rule's ports, if the user has moved
// its backends to other ports. The same Service on another port may also be a
// backend of the user's own. So Others follow without the stable backend only
// if their weights show that they are the owner's.
func (s Split) followPorts(r *rule, stableMayFollow bool) (followed Split, changed bool) {
	movedTo := func(backend spec.Backend) *spec.Ref {
		if backend.Port == 0 || r.Has(backend) {
			return nil
		}
		for i := range r.Refs {
			ref := &r.Refs[i]
			if ref.Backend.SameObject(backend) && s.count(ref.Backend) == 0 {
				return ref
			}
		}
		return nil
	}

	followed = s
	stable := movedTo(s.Stable)
	if stable != nil && !stableMayFollow {
		return s, false
	}
	if stable != nil {
		followed.Stable = stable.Backend
		changed = true
	}
	for i, other := range s.Others {
		ref := movedTo(other.Backend)
		if ref == nil || (stable == nil && ref.Weight == 0) || followed.count(ref.Backend) > 0 {
			continue
		}
		followed.Others = slices.Clone(followed.Others)
		followed.Others[i].Backend = ref.Backend
		changed = true
	}
	if changed && stable == nil && followed.weightIn(r, nil) != int64(s.Total) {
		return s, false
	}
	return followed, changed
}

// withPorts returns the split with a port for each backend in one rule: its own
// port there, or else that of the stable backend.
func (s Split) withPorts(r *rule) (Split, error) {
	resolved := s
	resolved.Others = slices.Clone(s.Others)
	var usualPort int32
	for backend := range resolved.backends {
		ref, err := s.onlyRef(r, *backend)
		if err != nil {
			return Split{}, err
		}
		if ref != nil {
			backend.Port = ref.Backend.Port
		}
		if usualPort == 0 {
			usualPort = backend.Port
		}
	}
	for backend := range resolved.backends {
		if backend.Port == 0 && !r.Has(*backend) {
			backend.Port = usualPort
		}
	}
	for backend := range resolved.backends {
		if resolved.count(*backend) > 1 {
			return Split{}, fault.Invalid(r.RefsPath(), "the split names %s twice; name it once", backend)
		}
	}
	return resolved, nil
}

// onlyRef returns the ref that a backend of the split stands for, or nil.
func (s *Split) onlyRef(r *rule, backend spec.Backend) (*spec.Ref, error) {
	var found *spec.Ref
	for i := range r.Refs {
		ref := &r.Refs[i]
		isNamedApart := ref.Backend != backend && s.count(ref.Backend) > 0
		if !backend.Covers(ref.Backend) || isNamedApart {
			continue
		}
		if found != nil {
			return nil, fault.Invalid(r.RefsPath().Index(i),
				"%s is listed twice, so it is unclear which weight to set; list it once, or give the rollout its port", backend)
		}
		found = ref
	}
	return found, nil
}

// cappedIn returns the split with no weight above its present share in the rule.
func (s Split) cappedIn(r *rule, claim *ledger.Claim) Split {
	sum := max(s.weightIn(r, claim), 1)
	s.Others = slices.Clone(s.Others)
	for i := range s.Others {
		other := &s.Others[i]
		present := r.WeightOf(other.Backend) * int64(s.Total) / sum
		other.Weight = int32(min(int64(other.Weight), present))
	}
	return s
}
