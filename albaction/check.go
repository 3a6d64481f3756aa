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
// Findings are sorted by path. The constants from [CodeInvalidAction] on explain their codes.
//
// Check takes any Ingress for the load balancer controller's, also one with no
// class or an unknown class. The exception is an Ingress that uses no action and
// whose class names a well-known other controller, such as nginx. That
// controller's annotations count too, if nothing on the Ingress points to an ALB.
// On such an Ingress, Check looks only at the ALB annotations.
//
// Pass all of the namespace's Services, or none to skip what depends on them.
func Check(ing *Ingress, services ...*corev1.Service) []Finding {
	if ing == nil {
		return nil
	}
	var known serviceindex.Index
	if len(services) > 0 {
		known = serviceindex.Select(ing.Namespace, services, check.ServiceNames(ing).Has)
	}
	return check.Ingress(ing, known)
}
