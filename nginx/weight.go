package nginx

import (
	"strconv"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/noclobber/noclobber/internal/fault"
	"github.com/noclobber/noclobber/internal/sizelimit"
	"github.com/noclobber/noclobber/nginx/internal/keys"
)

// SetWeight changes a canary's weight alone, and needs no stable Ingress. An
// empty prefix stands for the default one. Header and cookie rules go on
// matching at any weight. SetWeight does not check who owns the canary.
func SetWeight(canary *Ingress, prefix string, weight int32) (updated *Ingress, changed bool, err error) {
	if canary == nil {
		return nil, false, fault.Join(field.Required(field.NewPath("canary"), "pass an Ingress, not nil"))
	}
	p := keys.NewPrefix(prefix)
	errs := []error{checkWeight(weight, p.Policy(canary.Annotations).Total)}
	if !p.IsCanary(canary) {
		errs = append(errs, fault.Invalid(fault.Annotation(p.Key(keys.Canary)),
			`it is not "true", so this Ingress is not a canary; check the name and the prefix`))
	}
	err = inIngress(canary, errs...)
	if err != nil {
		return nil, false, err
	}

	value := strconv.Itoa(int(weight))
	if canary.Annotations[p.Key(keys.Weight)] == value {
		return canary, false, nil
	}
	updated = canary.DeepCopy()
	updated.Annotations[p.Key(keys.Weight)] = value
	err = sizelimit.Check(updated.Annotations)
	if err != nil {
		return nil, false, inIngress(canary, err)
	}
	return updated, true, nil
}

func checkWeight(weight int32, total int) error {
	total = max(total, keys.DefaultTotal)
	if weight < 0 || int(weight) > total {
		return field.Invalid(field.NewPath("weight"), weight, "use a weight from 0 to the total, "+strconv.Itoa(total))
	}
	return nil
}
