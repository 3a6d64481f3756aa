package nginx

import (
	"cmp"
	"maps"
	"strconv"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/noclobber/noclobber/annotations"
	"github.com/noclobber/noclobber/internal/fault"
)

// A template is a Canary with its annotations in their final form.
type template struct {
	Canary
	prefix keyPrefix
	// keys are Annotations and Verbatim together, and the keys that set the weight.
	keys map[string]string
}

// newTemplate returns the template of c, and the faults that make c invalid.
// keyFaults are the canary keys that nginx would not read as their author meant.
func newTemplate(c Canary) (t *template, keyFaults, err error) {
	t = &template{Canary: c, prefix: prefixOf(c.Prefix)}

	var prefixErr error
	if c.Prefix != "" || len(c.Annotations) > 0 {
		t.keys, prefixErr = annotations.PrefixAnnotations(string(t.prefix), c.Annotations)
	}
	if t.keys == nil {
		t.keys = map[string]string{}
	}
	maps.Copy(t.keys, c.Verbatim)
	keyFaults = t.checkCanaryKeys()

	t.keys[t.prefix.key(nameCanary)] = "true"
	t.keys[t.prefix.key(nameWeight)] = strconv.Itoa(int(c.Weight))
	if c.WeightTotal != 0 {
		t.keys[t.prefix.key(nameTotal)] = strconv.Itoa(int(c.WeightTotal))
	}
	return t, keyFaults, fault.Join(prefixErr, annotations.Validate(c.Verbatim), c.validate())
}

// checkCanaryKeys checks the canary keys that the user gave.
func (t *template) checkCanaryKeys() error {
	var errs []error
	for key, value := range t.keys {
		name := t.prefix.name(key)
		if t.contradictsWeight(name, value) {
			errs = append(errs, field.Invalid(fault.Annotation(key), value,
				"this key comes from Weight and WeightTotal; set those and remove it"))
		}
		errs = append(errs, checkKeyCase(key, name), checkRuleValue(key, name, value))
	}
	return fault.Join(errs...)
}

// contradictsWeight reports whether the user gave another value to a key that
// comes from Weight and WeightTotal.
func (t *template) contradictsWeight(name, value string) bool {
	switch name {
	case nameCanary:
		return value != "true"
	case nameWeight:
		return value != strconv.Itoa(int(t.Weight))
	case nameTotal:
		return value != strconv.Itoa(int(cmp.Or(t.WeightTotal, defaultTotal)))
	default:
		return false
	}
}
