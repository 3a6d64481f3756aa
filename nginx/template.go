package nginx

import (
	"cmp"
	"maps"
	"strconv"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/noclobber/noclobber/annotations"
	"github.com/noclobber/noclobber/internal/fault"
	"github.com/noclobber/noclobber/nginx/internal/keys"
)

// A template is a Canary with its annotations in their final form.
type template struct {
	Canary
	prefix keys.Prefix
	// keys are Annotations and Verbatim together, and the keys that set the weight.
	keys map[string]string
	// strayKeys are the user's annotations that contradict Weight and
	// WeightTotal. They are not in keys.
	strayKeys map[string]string
}

// newTemplate returns the template of c, and the faults that make c invalid.
// It does not refuse doubtful canary keys; see [template.keyFaults].
func newTemplate(c Canary) (*template, error) {
	t := &template{Canary: c, prefix: keys.NewPrefix(c.Prefix)}

	var prefixErr error
	if c.Prefix != "" || len(c.Annotations) > 0 {
		t.keys, prefixErr = annotations.PrefixAnnotations(t.prefix.String(), c.Annotations)
	}
	if t.keys == nil {
		t.keys = map[string]string{}
	}
	maps.Copy(t.keys, c.Verbatim)
	t.takeOutStrayKeys()

	t.keys[t.prefix.Key(keys.Canary)] = "true"
	t.keys[t.prefix.Key(keys.Weight)] = strconv.Itoa(int(c.Weight))
	if c.WeightTotal != 0 {
		t.keys[t.prefix.Key(keys.Total)] = strconv.Itoa(int(c.WeightTotal))
	}
	return t, fault.Join(prefixErr, annotations.Validate(c.Verbatim), c.validate())
}

func (t *template) takeOutStrayKeys() {
	for key, value := range t.keys {
		if !t.contradictsWeight(t.prefix.Name(key), value) {
			continue
		}
		if t.strayKeys == nil {
			t.strayKeys = map[string]string{}
		}
		t.strayKeys[key] = value
		delete(t.keys, key)
	}
}

// contradictsWeight reports whether the user gave another value to a key that
// comes from Weight and WeightTotal.
func (t *template) contradictsWeight(name, value string) bool {
	switch name {
	case keys.Canary:
		return value != "true"
	case keys.Weight:
		return value != strconv.Itoa(int(t.Weight))
	case keys.Total:
		return value != strconv.Itoa(int(cmp.Or(t.WeightTotal, keys.DefaultTotal)))
	default:
		return false
	}
}

// keyFaults returns the user's canary keys that would not work as their author
// meant. Build and Plan refuse them, and a Router only reports them.
func (t *template) keyFaults() error {
	var errs []error
	for key, value := range t.strayKeys {
		errs = append(errs, field.Invalid(fault.Annotation(key), value,
			"this key comes from Weight and WeightTotal; set those and remove it"))
	}
	for key, value := range t.keys {
		err := cmp.Or(t.prefix.CheckCase(key), t.prefix.CheckRuleValue(key, value))
		if err != nil {
			errs = append(errs, err)
		}
	}
	return fault.Join(errs...)
}
