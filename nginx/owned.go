package nginx

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/noclobber/noclobber/internal/owner"
	"github.com/noclobber/noclobber/nginx/internal/keys"
)

// isOwnedBy reports whether uid is the controller of the Ingress. If that has no controller, any owner counts.
func isOwnedBy(ing *Ingress, uid types.UID) bool {
	controller := metav1.GetControllerOfNoCopy(ing)
	if controller != nil {
		return controller.UID == uid
	}
	return slices.ContainsFunc(ing.OwnerReferences, func(ref metav1.OwnerReference) bool {
		return ref.UID == uid
	})
}

// looksLikeCanary tells an owner's canaries from its other Ingresses. It accepts
// any prefix, since a canary may date from before the owner changed its prefix.
func looksLikeCanary(ing *Ingress) bool {
	for key, value := range ing.Annotations {
		prefix, isFlag := strings.CutSuffix(key, "/"+keys.Canary)
		if !isFlag || !keys.IsTrue(value) {
			continue
		}
		_, hasWeight := ing.Annotations[prefix+"/"+keys.Weight]
		if hasWeight || strings.HasSuffix(ing.Name, nameSuffix) {
			return true
		}
	}
	return false
}

// ownerName returns the name of the controller of the Ingress, or else of its first owner.
func ownerName(ing *Ingress) string {
	controller := metav1.GetControllerOfNoCopy(ing)
	switch {
	case controller != nil:
		return controller.Name
	case len(ing.OwnerReferences) > 0:
		return ing.OwnerReferences[0].Name
	default:
		return owner.Nobody
	}
}
