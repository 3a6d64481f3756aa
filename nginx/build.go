package nginx

import (
	"maps"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/noclobber/noclobber/annotations"
	"github.com/noclobber/noclobber/internal/fault"
	"github.com/noclobber/noclobber/internal/ownership"
	"github.com/noclobber/noclobber/internal/sizelimit"
)

// Build returns a new canary of stable. It holds only the stable Service's
// paths, the class and the TLS list: another Service's path could unroute that
// Service, and a default backend deletes an upstream.
func Build(stable *Ingress, c Canary) (*Ingress, error) {
	t, err := c.template()
	if stable == nil {
		return nil, fault.Join(err, field.Required(field.NewPath("stable"), "pass an Ingress, not nil"))
	}
	if err := in(stable, err, t.checkStable(stable)); err != nil {
		return nil, err
	}
	return t.create(stable)
}

func in(ing *Ingress, errs ...error) error {
	return fault.In("Ingress", ing.Namespace, ing.Name, errs...)
}

func (t *template) checkStable(stable *Ingress) error {
	errs := []error{sizelimit.Check(stable.Annotations)}
	if t.prefix.isCanary(stable) {
		errs = append(errs, fault.Invalid(fault.Annotation(t.prefix.key("canary")), "this Ingress is itself a canary; name the stable one"))
	}
	if class, ok := t.keys[classKey]; ok && stable.Spec.IngressClassName != nil && *stable.Spec.IngressClassName != class {
		errs = append(errs, field.Invalid(fault.Annotation(classKey), class, "it differs from spec.ingressClassName; remove it from the canary's annotations"))
	}
	switch b := stable.Spec.DefaultBackend; {
	case t.hasStablePath(stable):
	case b != nil && t.isStable(b):
		errs = append(errs, fault.Invalid(field.NewPath("spec", "defaultBackend"),
			"Service %q is only the default backend, which a canary cannot have; add a rule for it", t.StableService))
	default:
		errs = append(errs, fault.Invalid(field.NewPath("spec", "rules"),
			"no path routes to the stable Service %q; correct the name, or add a path", t.StableService))
	}
	return fault.Join(errs...)
}

func (t *template) create(stable *Ingress) (*Ingress, error) {
	canary := &Ingress{ObjectMeta: metav1.ObjectMeta{Name: Name(t.Owner.Name, stable.Name), Namespace: stable.Namespace}}
	if t.Owner.UID != "" {
		canary.OwnerReferences = []metav1.OwnerReference{*t.Owner.DeepCopy()}
	}
	meta, _, err := t.metadata(stable, canary)
	if err != nil {
		return nil, in(stable, err)
	}
	canary.Annotations, canary.Labels, canary.Spec = meta.Annotations, meta.Labels, t.spec(stable)
	return canary, nil
}

// update returns nil if live needs no write.
func (t *template) update(stable, live *Ingress) (*Ingress, error) {
	meta, changed, err := t.metadata(stable, live)
	if err != nil || (!changed && t.specMatches(stable, live)) {
		return nil, in(live, err)
	}
	canary := &Ingress{TypeMeta: live.TypeMeta, ObjectMeta: *live.ObjectMeta.DeepCopy(), Spec: t.spec(stable), Status: *live.Status.DeepCopy()}
	canary.Annotations, canary.Labels = meta.Annotations, meta.Labels
	return canary, nil
}

// wanted divides the canary's annotations into those that are always the
// owner's and those that need a record.
func (t *template) wanted(stable *Ingress) (owned, recorded map[string]string) {
	owned, recorded = map[string]string{}, map[string]string{}
	// The API server refuses a new Ingress whose two classes differ, and nginx prefers the field.
	if class, ok := stable.Annotations[classKey]; ok && (stable.Spec.IngressClassName == nil || *stable.Spec.IngressClassName == class) {
		owned[classKey] = class
	}
	if t.Inherit != nil {
		for key, value := range stable.Annotations {
			if !t.prefix.alwaysOwned(key) && t.prefix.name(key) != "stream-snippet" && annotations.Inheritable(key) && t.Inherit(key) {
				recorded[key] = value
			}
		}
	}
	for key, value := range t.keys {
		if t.prefix.alwaysOwned(key) {
			owned[key] = value
		} else {
			recorded[key] = value
		}
	}
	return owned, recorded
}

// metadata returns what the canary's should be, in maps of its own.
func (t *template) metadata(stable, live *Ingress) (meta annotations.Metadata, changed bool, err error) {
	owned, recorded := t.wanted(stable)
	others, former := maps.Clone(live.Annotations), t.prefix.former(live)
	maps.DeleteFunc(others, func(key, _ string) bool {
		// argo-rollouts kept no record. Clearing its keys lets Merge record them
		// as ours, where it would take them for a person's and keep them forever.
		_, wanted := recorded[key]
		return t.prefix.alwaysOwned(key) || former.alwaysOwned(key) || (wanted && t.prefix.name(key) != "" && !hasRecord(live))
	})
	meta, changed, err = annotations.Merge(
		annotations.Metadata{Annotations: others, Labels: maps.Clone(live.Labels)},
		annotations.Metadata{Annotations: recorded, Labels: t.Labels},
		annotations.Options{Owner: t.Owner.Name, Force: true})
	if err != nil {
		return meta, false, err
	}
	maps.Copy(owned, meta.Annotations)
	meta.Annotations = owned
	return meta, changed || !maps.Equal(owned, live.Annotations), sizelimit.Check(owned)
}

func hasRecord(ing *Ingress) bool {
	_, ok := ing.Annotations[ownership.RecordKey]
	return ok
}
