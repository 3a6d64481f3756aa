package nginx

import (
	"strconv"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/noclobber/noclobber/internal/fault"
	"github.com/noclobber/noclobber/internal/sizelimit"
)

// SetWeight changes a canary's weight alone, and needs no stable Ingress. An
// empty prefix is the default. Header and cookie rules go on matching at any
// weight. It does not check who owns the canary.
func SetWeight(canary *Ingress, prefix string, weight int32) (updated *Ingress, changed bool, err error) {
	if canary == nil {
		return nil, false, fault.Join(field.Required(field.NewPath("canary"), "pass an Ingress, not nil"))
	}
	p := prefixOf(prefix)
	if !p.isCanary(canary) {
		err = fault.Invalid(fault.Annotation(p.key("canary")), `it is not "true", so this Ingress is not a canary; check the name and the prefix`)
	}
	total, _ := strconv.Atoi(canary.Annotations[p.key("canary-weight-total")]) // nginx also takes a bad total for 100
	if err := in(canary, err, checkWeight(weight, total)); err != nil {
		return nil, false, err
	}

	key, value := p.key("canary-weight"), strconv.Itoa(int(weight))
	if canary.Annotations[key] == value {
		return canary, false, nil
	}
	updated = canary.DeepCopy()
	updated.Annotations[key] = value
	if err := sizelimit.Check(updated.Annotations); err != nil {
		return nil, false, in(canary, err)
	}
	return updated, true, nil
}
