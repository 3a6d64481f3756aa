package nginx

import (
	"maps"

	"github.com/noclobber/noclobber/annotations"
	"github.com/noclobber/noclobber/internal/sizelimit"
)

// mergeMetadata returns the annotations and labels that a canary should have:
// the owner's, and those that other people added. The maps are new.
func (t *template) mergeMetadata(stable, canary *Ingress) (merged annotations.Metadata, changed bool, err error) {
	alwaysOwned, recorded := t.wantedAnnotations(stable)
	present := annotations.Metadata{
		Annotations: t.annotationsToMerge(canary, recorded),
		Labels:      maps.Clone(canary.Labels),
	}
	wanted := annotations.Metadata{Annotations: recorded, Labels: t.Labels}
	merged, changed, err = annotations.Merge(present, wanted, annotations.Options{Owner: t.Owner.Name, Force: true})
	if err != nil {
		return annotations.Metadata{}, false, err
	}

	all := alwaysOwned
	maps.Copy(all, merged.Annotations)
	merged.Annotations = all
	changed = changed || !maps.Equal(all, canary.Annotations)
	return merged, changed, sizelimit.Check(all)
}

// wantedAnnotations divides the owner's annotations into those that always
// belong to a canary's owner and those that need a record.
func (t *template) wantedAnnotations(stable *Ingress) (alwaysOwned, recorded map[string]string) {
	alwaysOwned = map[string]string{}
	recorded = map[string]string{}

	// If the two classes of the stable Ingress differ, nginx goes by spec.ingressClassName.
	class, hasClass := stable.Annotations[classKey]
	if hasClass && agreesWithClassName(stable, class) {
		alwaysOwned[classKey] = class
	}
	for key, value := range stable.Annotations {
		if t.inherits(key) {
			recorded[key] = value
		}
	}
	for key, value := range t.keys {
		if t.prefix.isAlwaysOwned(key) {
			alwaysOwned[key] = value
		} else {
			recorded[key] = value
		}
	}
	return alwaysOwned, recorded
}

// inherits reports whether the canary copies this annotation of the stable Ingress.
func (t *template) inherits(key string) bool {
	if t.Inherit == nil || t.prefix.isAlwaysOwned(key) {
		return false
	}
	// Inheritable knows nginx's own keys only under the default prefix.
	if t.prefix.name(key) == "stream-snippet" {
		return false
	}
	return annotations.Inheritable(key) && t.Inherit(key)
}

// annotationsToMerge returns the canary's annotations, less those that are the
// owner's although the record does not list them.
func (t *template) annotationsToMerge(canary *Ingress, recorded map[string]string) map[string]string {
	formerPrefix := t.prefix.usedBy(canary)
	_, hasRecord := canary.Annotations[RecordKey]

	rest := maps.Clone(canary.Annotations)
	for key := range rest {
		// argo-rollouts keeps no record. Merge would take its nginx keys for a
		// person's and keep them forever, so they are removed for Merge to add again.
		_, isWanted := recorded[key]
		isFromArgo := !hasRecord && isWanted && t.prefix.name(key) != ""
		if isFromArgo || t.prefix.isAlwaysOwned(key) || t.dropsFormerKey(formerPrefix, key) {
			delete(rest, key)
		}
	}
	return rest
}

// dropsFormerKey reports whether key is a canary key that goes because the owner has changed its prefix.
func (t *template) dropsFormerKey(formerPrefix keyPrefix, key string) bool {
	if t.keepsFormerFlag && formerPrefix.name(key) == nameCanary {
		return false
	}
	return formerPrefix.isCanaryKey(key)
}
