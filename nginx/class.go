package nginx

import (
	"slices"
	"strings"
)

// otherControllers are words in the usual class names of controllers that ignore nginx's canary keys.
var otherControllers = []string{"alb", "cilium", "contour", "gce", "haproxy", "kong"}

// otherController returns the name of the controller that serves ing, if that
// is known to ignore the canary keys. Anyone can name a class, so a name that
// says nothing counts as nginx's.
func (p keyPrefix) otherController(ing *Ingress) string {
	for r := range routesOf(ing) {
		// Only the AWS load balancer controller gives this port name a meaning.
		if r.upstream.Port.Name == "use-annotation" && !p.belongsTo("alb") {
			return "alb"
		}
	}
	class := classOf(ing)
	if strings.Contains(class, "nginx") {
		return ""
	}
	for word := range strings.SplitSeq(class, "-") {
		if slices.Contains(otherControllers, word) && !p.belongsTo(word) {
			return word
		}
	}
	return ""
}

// belongsTo reports whether the prefix is the controller's own, as when a
// controller has copied nginx's canary keys.
func (p keyPrefix) belongsTo(controller string) bool {
	return strings.HasPrefix(string(p), controller+".")
}
