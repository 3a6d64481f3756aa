package albaction

import (
	"cmp"
	"slices"
	"strings"

	"github.com/noclobber/noclobber/internal/fault"
	"github.com/noclobber/noclobber/internal/sizelimit"
)

// Owner edits Ingresses on behalf of one rollout. What it controls is recorded
// in the annotation noclobber/alb. A key that is recorded for another owner,
// there or by argo-rollouts, is annotations.ErrNotOwned. What argo-rollouts
// recorded under this owner's name is adopted.
type Owner struct {
	// Name is required, and must be unique among the owners of an Ingress. A
	// Rollout uses its own name, and anything else kind/name.
	Name string
	// Prefix is the annotation prefix. The default is alb.ingress.kubernetes.io.
	Prefix string
	// ArgoRecord also keeps argo-rollouts' ownership annotation current, so
	// that stock argo-rollouts can take over again.
	ArgoRecord bool
}

func (o Owner) key(action string) actionKey {
	return actionKey(strings.TrimSuffix(cmp.Or(o.Prefix, defaultPrefix), "/") + actionsInfix + action)
}

// Owners lists, sorted, the names in noclobber's record and argo-rollouts' two.
// Call [Release] for those that no longer exist.
func Owners(ing *Ingress) ([]string, error) {
	if ing == nil {
		return nil, fault.Join(errNilIngress())
	}
	if err := sizelimit.Check(ing.Annotations); err != nil {
		return nil, in(ing, err)
	}
	l, err := readLedger(ing.Annotations)
	argo := readArgo(ing.Annotations)
	if err := in(ing, err, argo.err); err != nil {
		return nil, err
	}
	names := append(l.owners(), argo.owners()...)
	slices.Sort(names)
	return slices.Compact(names), nil
}
