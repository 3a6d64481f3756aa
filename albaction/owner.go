package albaction

import (
	"slices"

	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/noclobber/noclobber/albaction/internal/argo"
	"github.com/noclobber/noclobber/albaction/internal/draft"
	"github.com/noclobber/noclobber/albaction/internal/ledger"
	"github.com/noclobber/noclobber/internal/fault"
	"github.com/noclobber/noclobber/internal/owner"
	"github.com/noclobber/noclobber/internal/sizelimit"
)

// Ingress is a networking/v1 Ingress.
type Ingress = networkingv1.Ingress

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

// Owners lists, sorted, the names in noclobber's record and argo-rollouts' two.
// Call [Release] for those that no longer exist.
func Owners(ing *Ingress) ([]string, error) {
	if ing == nil {
		return nil, fault.Join(nilIngressError())
	}
	err := sizelimit.Check(ing.Annotations)
	if err != nil {
		return nil, inIngress(ing, err)
	}
	ours, err := ledger.Read(ing.Annotations)
	argos := argo.Read(ing.Annotations)
	err = inIngress(ing, err, argos.Err)
	if err != nil {
		return nil, err
	}
	names := append(ours.Owners(), argos.Owners()...)
	slices.Sort(names)
	return slices.Compact(names), nil
}

// An ingressEdit is one public call on one Ingress.
type ingressEdit struct {
	// argumentErrs are the faults of the call's arguments. They are reported
	// together with those of the Ingress's record.
	argumentErrs []error
	overwrite    bool
	apply        func(*draft.Draft) error
}

// edit makes the edit on a draft of the Ingress, and gives the results of the public call.
func (o Owner) edit(ing *Ingress, e ingressEdit) (updated *Ingress, changed bool, err error) {
	argumentErr := fault.Join(append(e.argumentErrs, owner.CheckName("owner", o.Name))...)
	if ing == nil {
		return nil, false, fault.Join(argumentErr, nilIngressError())
	}
	d, err := draft.Open(ing, draft.Owner(o), e.overwrite)
	if err != nil || argumentErr != nil {
		return nil, false, inIngress(ing, argumentErr, err)
	}
	err = e.apply(d)
	if err != nil {
		return nil, false, inIngress(ing, err)
	}
	updated, changed, err = d.Finish()
	return updated, changed, inIngress(ing, err)
}

func nilIngressError() error {
	return field.Required(field.NewPath("ingress"), "pass an Ingress, not nil")
}

// inIngress joins errors under the name of their Ingress.
func inIngress(ing *Ingress, errs ...error) error {
	return fault.In("Ingress", ing.Namespace, ing.Name, errs...)
}
