package nginx

import (
	"strings"

	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/noclobber/noclobber/internal/fault"
	"github.com/noclobber/noclobber/internal/owner"
	"github.com/noclobber/noclobber/internal/ownership"
	"github.com/noclobber/noclobber/nginx/internal/keys"
)

const (
	// DefaultPrefix is the annotation prefix that an empty one stands for.
	DefaultPrefix = keys.DefaultPrefix
	// RecordKey is the annotation that lists the keys and labels that an owner set on its canary.
	RecordKey = ownership.RecordKey
)

// Ingress is a networking/v1 Ingress.
type Ingress = networkingv1.Ingress

// Canary describes an owner's canary Ingresses.
type Canary struct {
	// Owner is written as given, so make it with metav1.NewControllerRef.
	// Canaries are matched to their owner by its UID. [Build] also accepts an
	// Owner that has only a Name, and then writes no owner reference.
	Owner                        metav1.OwnerReference
	StableService, CanaryService string
	// Weight is the canary's share of WeightTotal. A WeightTotal of 0 stands for
	// nginx's default of 100, and is not written. Any other total is at least 100.
	Weight, WeightTotal int32
	// Prefix is the annotation prefix. The default is [DefaultPrefix].
	Prefix string
	// Annotations get Prefix if their key has no slash. Other keys stay as they are.
	Annotations map[string]string
	// Verbatim annotations are never prefixed, and win over Annotations.
	Verbatim map[string]string
	Labels   map[string]string
	// Inherit picks which of the stable Ingress's annotations to copy. If it is
	// nil, none is copied. Keys that are not [annotations.Inheritable], and
	// nginx's canary keys, are never copied.
	Inherit func(key string) bool
}

// validate checks every field but the annotations, which [newTemplate] checks.
func (c Canary) validate() error {
	return fault.Join(
		c.validateOwner(),
		c.validateServices(),
		c.validateWeights(),
		fault.List(metavalidation.ValidateLabels(c.Labels, field.NewPath("labels"))),
	)
}

func (c Canary) validateOwner() error {
	errs := []error{owner.CheckName("owner.name", c.Owner.Name)}
	lacksKind := c.Owner.APIVersion == "" || c.Owner.Kind == ""
	if c.Owner.UID != "" && lacksKind {
		errs = append(errs, field.Required(field.NewPath("owner", "kind"),
			"set APIVersion and Kind, as metav1.NewControllerRef does"))
	}
	return fault.Join(errs...)
}

func (c Canary) validateServices() error {
	var errs []error
	if c.StableService == "" {
		errs = append(errs, field.Required(field.NewPath("stableService"),
			"name the Service that the stable Ingress routes to"))
	}
	// From Kubernetes 1.36 on, the name of a Service may begin with a digit.
	reasons := validation.IsDNS1123Label(c.CanaryService)
	if len(reasons) > 0 {
		errs = append(errs, field.Invalid(field.NewPath("canaryService"), c.CanaryService,
			"name a Service: "+strings.Join(reasons, "; ")))
	} else if c.CanaryService == c.StableService {
		errs = append(errs, field.Invalid(field.NewPath("canaryService"), c.CanaryService,
			"it is the same as the stable Service; name another"))
	}
	return fault.Join(errs...)
}

func (c Canary) validateWeights() error {
	errs := []error{checkWeight(c.Weight, int(c.WeightTotal))}
	if c.WeightTotal != 0 && c.WeightTotal < keys.DefaultTotal {
		errs = append(errs, field.Invalid(field.NewPath("weightTotal"), c.WeightTotal,
			"nginx counts a total under 100 as 100; use 100 or more"))
	}
	return fault.Join(errs...)
}

// requireUID refuses an owner whose canaries cannot be told from those of others.
func (c Canary) requireUID() error {
	if c.Owner.UID != "" {
		return nil
	}
	return field.Required(field.NewPath("owner", "uid"), "set it, since canaries are matched by their owner's UID")
}
