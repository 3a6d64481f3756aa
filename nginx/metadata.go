package nginx

import (
	"maps"
	"slices"

	"github.com/noclobber/noclobber/annotations"
	"github.com/noclobber/noclobber/internal/sizelimit"
	"github.com/noclobber/noclobber/nginx/internal/keys"
)

// mergeMetadata returns the annotations and labels that a canary should have:
// the owner's, and those that other people added. The maps are new. obsolete
// are keys that go although no record gives them to the owner.
func (t *template) mergeMetadata(
	stable, canary *Ingress, obsolete []string,
) (merged annotations.Metadata, changed bool, err error) {
	alwaysOwned, recorded := t.wantedAnnotations(stable)
	present := annotations.Metadata{
		Annotations: t.annotationsToMerge(canary, recorded),
		Labels:      maps.Clone(canary.Labels),
	}
	for _, key := range obsolete {
		delete(present.Annotations, key)
	}
	wanted := annotations.Metadata{Annotations: recorded, Labels: t.Labels}
	merged, changed, err = annotations.Merge(present, wanted, annotations.Options{Owner: t.Owner.Name, Force: true})
	if err != nil {
		return annotations.Metadata{}, false, err
	}

	maps.Copy(alwaysOwned, merged.Annotations) // The other way round, the target could be a nil map.
	merged.Annotations = alwaysOwned
	changed = changed || !maps.Equal(merged.Annotations, canary.Annotations)
	return merged, changed, sizelimit.Check(merged.Annotations)
}

// wantedAnnotations divides the owner's annotations into those that always
// belong to a canary's owner and those that need a record.
func (t *template) wantedAnnotations(stable *Ingress) (alwaysOwned, recorded map[string]string) {
	alwaysOwned = map[string]string{}
	recorded = map[string]string{}

	// If the two classes of the stable Ingress differ, nginx goes by spec.ingressClassName.
	class, hasClass := stable.Annotations[keys.Class]
	if hasClass && agreesWithClassName(stable, class) {
		alwaysOwned[keys.Class] = class
	}
	for key, value := range stable.Annotations {
		if t.inherits(key) {
			recorded[key] = value
		}
	}
	for key, value := range t.keys {
		if t.isAlwaysOwned(key) {
			alwaysOwned[key] = value
		} else {
			recorded[key] = value
		}
	}
	return alwaysOwned, recorded
}

// inherits reports whether the canary copies this annotation of the stable Ingress.
func (t *template) inherits(key string) bool {
	if t.Inherit == nil || t.isAlwaysOwned(key) {
		return false
	}
	// Inheritable knows nginx's own keys only under the default prefix.
	if t.prefix.Name(key) == "stream-snippet" {
		return false
	}
	return annotations.Inheritable(key) && t.Inherit(key)
}

// annotationsToMerge returns the canary's annotations, less those that are the
// owner's although the record does not list them.
func (t *template) annotationsToMerge(canary *Ingress, recorded map[string]string) map[string]string {
	_, hasRecord := canary.Annotations[RecordKey]

	rest := maps.Clone(canary.Annotations)
	for key := range rest {
		// argo-rollouts keeps no record. Merge would take its nginx keys for a
		// person's and keep them forever, so they are removed for Merge to add again.
		_, isWanted := recorded[key]
		isFromArgo := !hasRecord && isWanted && t.prefix.Name(key) != ""
		if isFromArgo || t.isAlwaysOwned(key) {
			delete(rest, key)
		}
	}
	return rest
}

// isAlwaysOwned reports whether the key belongs to a canary's owner even without a record.
func (t *template) isAlwaysOwned(key string) bool {
	return key == keys.Class || t.prefix.IsCanaryKey(key)
}

// formerKeys returns the canary keys of an Ingress that has its weight under
// another prefix than the owner's. They date from before the owner changed its prefix.
func (t *template) formerKeys(canary *Ingress) []string {
	formerPrefix := t.prefix.OrWeighted(canary)
	if formerPrefix == t.prefix {
		return nil
	}
	return slices.DeleteFunc(slices.Collect(maps.Keys(canary.Annotations)), func(key string) bool {
		return !formerPrefix.IsCanaryKey(key)
	})
}
