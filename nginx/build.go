package nginx

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/noclobber/noclobber/internal/fault"
	"github.com/noclobber/noclobber/internal/sizelimit"
	"github.com/noclobber/noclobber/nginx/internal/keys"
)

// Build returns a new canary of stable. It holds only the stable Service's
// paths, the class and the TLS list: another Service's path could unroute that
// Service, and a default backend deletes an upstream.
func Build(stable *Ingress, c Canary) (*Ingress, error) {
	t, canaryErr := newTemplate(c)
	keyFaults := t.keyFaults()
	if stable == nil {
		return nil, fault.Join(keyFaults, canaryErr, field.Required(field.NewPath("stable"), "pass an Ingress, not nil"))
	}
	err := inIngress(stable, keyFaults, canaryErr, t.checkStable(stable))
	if err != nil {
		return nil, err
	}
	return t.create(stable)
}

// inIngress joins errs, and puts the name of the Ingress ahead of each.
func inIngress(ing *Ingress, errs ...error) error {
	return fault.In("Ingress", ing.Namespace, ing.Name, errs...)
}

// checkStable refuses an Ingress that cannot have a canary.
func (t *template) checkStable(stable *Ingress) error {
	errs := []error{sizelimit.Check(stable.Annotations), t.checkStablePaths(stable)}
	if t.prefix.IsCanary(stable) {
		errs = append(errs, fault.Invalid(fault.Annotation(t.prefix.Key(keys.Canary)),
			"this Ingress is itself a canary; name the stable one"))
	}
	class, hasClass := t.keys[keys.Class]
	if hasClass && !agreesWithClassName(stable, class) {
		errs = append(errs, field.Invalid(fault.Annotation(keys.Class), class,
			"it differs from spec.ingressClassName; remove it from the canary's annotations"))
	}
	return fault.Join(errs...)
}

func (t *template) checkStablePaths(stable *Ingress) error {
	if t.hasStablePath(stable) {
		return nil
	}
	defaultBackend := stable.Spec.DefaultBackend
	if defaultBackend != nil && t.isStableBackend(*defaultBackend) {
		return fault.Invalid(field.NewPath("spec", "defaultBackend"),
			"Service %q is only the default backend, which a canary cannot have; add a rule for it", t.StableService)
	}
	return fault.Invalid(field.NewPath("spec", "rules"),
		"no path routes to the stable Service %q; correct the name, or add a path", t.StableService)
}

// agreesWithClassName reports whether class can be the class annotation of a
// canary of stable. The API server refuses a new Ingress whose annotation and
// spec.ingressClassName differ.
func agreesWithClassName(stable *Ingress, class string) bool {
	return stable.Spec.IngressClassName == nil || *stable.Spec.IngressClassName == class
}

// create returns a canary that is not yet stored.
func (t *template) create(stable *Ingress) (*Ingress, error) {
	canary := &Ingress{}
	canary.Name = Name(t.Owner.Name, stable.Name)
	canary.Namespace = stable.Namespace
	if t.Owner.UID != "" {
		canary.OwnerReferences = []metav1.OwnerReference{*t.Owner.DeepCopy()}
	}
	metadata, _, err := t.mergeMetadata(stable, canary, nil)
	if err != nil {
		return nil, inIngress(stable, err)
	}
	canary.Annotations = metadata.Annotations
	canary.Labels = metadata.Labels
	canary.Spec = t.spec(stable)
	return canary, nil
}

// update returns an up-to-date copy of a stored canary, without the obsolete
// annotation keys. It returns the canary itself if that needs no write.
func (t *template) update(stable, canary *Ingress, obsolete []string) (*Ingress, error) {
	metadata, changed, err := t.mergeMetadata(stable, canary, obsolete)
	if err != nil {
		return nil, inIngress(canary, err)
	}
	if !changed && t.specMatches(stable, canary) {
		return canary, nil
	}
	updated := &Ingress{
		TypeMeta:   canary.TypeMeta,
		ObjectMeta: *canary.ObjectMeta.DeepCopy(),
		Spec:       t.spec(stable),
		Status:     *canary.Status.DeepCopy(),
	}
	updated.Annotations = metadata.Annotations
	updated.Labels = metadata.Labels
	return updated, nil
}
