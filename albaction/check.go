package albaction

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/noclobber/noclobber"
	"github.com/noclobber/noclobber/albaction/internal/check"
	serviceindex "github.com/noclobber/noclobber/albaction/internal/services"
)

// Finding is a fault in an Ingress that no edit refuses.
type Finding = noclobber.Finding

// Check lists what the load balancer controller or AWS would refuse or silently
// ignore, and the weighted groups in an owner's action that it does not control.
// Findings are sorted by path. Their codes are:
//
//	invalid-action       the controller cannot use the action
//	invalid-conditions   the controller cannot use the conditions
//	aws-limit            groups, weights, a duration, a header or a rule's values
//	stickiness-required  sticky targets in several groups, without group stickiness
//	missing-service      a group names a Service or a port that does not exist
//	missing-action       a backend uses an action that has no annotation
//	unused-action        no backend uses the action
//	dropped-condition    a condition has no effect
//	auth-disabled        a second group turns a Service's authentication off
//	uncontrolled-weight  a group takes traffic beside an owner's
//	unreadable-record    an ownership record is broken or newer
//	too-large            the annotations exceed 256 KiB; nothing else is checked
//
// Pass all of the namespace's Services, or none to skip what depends on them.
func Check(ing *Ingress, services ...*corev1.Service) []Finding {
	if ing == nil {
		return nil
	}
	return check.Ingress(ing, serviceindex.NewIndex(ing.Namespace, services))
}
