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
// Check passes over the rules of another controller's Ingress. It takes an
// Ingress for the load balancer controller's if a backend uses an action. It
// also does so if the class has the word alb or an annotation has the
// controller's prefix, unless the class names a well-known other controller.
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
