package nginx

import (
	"cmp"
	"maps"
	"strconv"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/noclobber/noclobber/annotations"
	"github.com/noclobber/noclobber/internal/fault"
	"github.com/noclobber/noclobber/internal/owner"
)

// Ingress is a networking/v1 Ingress.
type Ingress = networkingv1.Ingress

const (
	defaultPrefix = "nginx.ingress.kubernetes.io"
	defaultTotal  = 100
	classKey      = "kubernetes.io/ingress.class"
)

// Canary describes an owner's canary Ingresses.
type Canary struct {
	// Owner is written as given, so make it with metav1.NewControllerRef. It is
	// matched by UID. [Build] also takes a Name alone, and then writes no reference.
	Owner                        metav1.OwnerReference
	StableService, CanaryService string
	// Weight is the canary's share of WeightTotal. A WeightTotal of 0 is nginx's
	// 100, and is not written. Any other is at least 100.
	Weight, WeightTotal int32
	// Prefix is the annotation prefix. The default is nginx.ingress.kubernetes.io.
	Prefix string
	// Annotations get Prefix if they are bare; qualified keys stay.
	Annotations map[string]string
	// Verbatim annotations are never prefixed, and win over Annotations.
	Verbatim map[string]string
	Labels   map[string]string
	// Inherit picks which of the stable Ingress's annotations to copy; nil picks
	// none. Keys that are not [annotations.Inheritable], and nginx's canary keys,
	// are never copied.
	Inherit func(key string) bool
}

// A template is a Canary that has been checked, with its annotations in their final form.
type template struct {
	Canary
	prefix keyPrefix
	keys   map[string]string
}

func (c Canary) template() (template, error) {
	t := template{Canary: c, prefix: prefixOf(c.Prefix)}
	var errs []error
	if c.Prefix != "" || len(c.Annotations) > 0 {
		var err error
		t.keys, err = annotations.PrefixAnnotations(string(t.prefix), c.Annotations)
		errs = append(errs, err)
	}
	if t.keys == nil {
		t.keys = map[string]string{}
	}
	maps.Copy(t.keys, c.Verbatim)
	errs = append(errs, annotations.Validate(c.Verbatim), c.validate(), t.setCanaryKeys())
	return t, fault.Join(errs...)
}

func (c Canary) validate() error {
	errs := []error{owner.CheckName("owner.name", c.Owner.Name), checkWeight(c.Weight, int(c.WeightTotal))}
	if c.Owner.UID != "" && (c.Owner.APIVersion == "" || c.Owner.Kind == "") {
		errs = append(errs, field.Required(field.NewPath("owner", "kind"), "set APIVersion and Kind, as metav1.NewControllerRef does"))
	}
	if c.StableService == "" {
		errs = append(errs, field.Required(field.NewPath("stableService"), "name the Service that the stable Ingress routes to"))
	}
	if reasons := validation.IsDNS1035Label(c.CanaryService); len(reasons) > 0 {
		errs = append(errs, field.Invalid(field.NewPath("canaryService"), c.CanaryService, "name a Service: "+strings.Join(reasons, "; ")))
	} else if c.CanaryService == c.StableService {
		errs = append(errs, field.Invalid(field.NewPath("canaryService"), c.CanaryService, "it is the same as the stable Service; name another"))
	}
	if c.WeightTotal != 0 && c.WeightTotal < defaultTotal {
		errs = append(errs, field.Invalid(field.NewPath("weightTotal"), c.WeightTotal, "nginx counts a total under 100 as 100; use 100 or more"))
	}
	if len(c.Labels) > 0 {
		errs = append(errs, fault.List(metavalidation.ValidateLabels(c.Labels, field.NewPath("labels"))))
	}
	return fault.Join(errs...)
}

func checkWeight(weight int32, total int) error {
	if total = max(total, defaultTotal); weight < 0 || int(weight) > total {
		return field.Invalid(field.NewPath("weight"), weight, "use a weight from 0 to the total, "+strconv.Itoa(total))
	}
	return nil
}

// setCanaryKeys checks the canary keys that the user gave, and adds ours.
func (t *template) setCanaryKeys() error {
	ours := map[string]string{
		"canary":              "true",
		"canary-weight":       strconv.Itoa(int(t.Weight)),
		"canary-weight-total": strconv.Itoa(int(cmp.Or(t.WeightTotal, defaultTotal))),
	}
	var errs []error
	for key, value := range t.keys {
		name := t.prefix.name(key)
		if want, ok := ours[name]; ok && value != want {
			errs = append(errs, field.Invalid(fault.Annotation(key), value, "this key comes from Weight and WeightTotal; set those and remove it"))
		} else if lower := strings.ToLower(name); lower != name && strings.HasPrefix(lower, "canary") {
			errs = append(errs, fault.Invalid(fault.Annotation(key), "nginx ignores a key in this case; write %s", lower))
		} else if err := checkValue(key, name, value); err != nil {
			errs = append(errs, err)
		}
	}
	if t.WeightTotal == 0 {
		delete(ours, "canary-weight-total")
	}
	for name, value := range ours {
		t.keys[t.prefix.key(name)] = value
	}
	return fault.Join(errs...)
}

// checkValue refuses what nginx would blank while still admitting the Ingress.
func checkValue(key, name, value string) error {
	var symbols string
	switch name {
	case "canary-by-header", "canary-by-header-value", "canary-by-cookie":
		symbols = " -._~/:"
	case "canary-by-header-pattern":
		symbols = `-._~/:^$[](){}*+?|&=\`
	default:
		return nil
	}
	for _, r := range value {
		if alphanumeric := 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9'; !alphanumeric && !strings.ContainsRune(symbols, r) {
			return field.Invalid(fault.Annotation(key), value,
				"nginx silently blanks a value with "+strconv.QuoteRune(r)+"; use letters, digits and `"+symbols+"`")
		}
	}
	return nil
}
