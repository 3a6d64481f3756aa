package nginx

import (
	"slices"
	"strings"

	"github.com/noclobber/noclobber/nginx/internal/keys"
	"github.com/noclobber/noclobber/nginx/internal/proxy"
)

// otherControllers are words in the usual class names of other Ingress controllers.
// Traefik is not among them, since it can read nginx's canary keys.
var otherControllers = []string{"alb", "cilium", "contour", "gce", "haproxy", "kong"}

// guessOtherController returns the name of the controller that seems to serve
// ing in place of nginx, or "". It is a guess, because a class can have any name.
func guessOtherController(prefix keys.Prefix, ing *Ingress) string {
	controller := controllerHint(ing)
	// Under a controller's own prefix, the canary keys are meant for that controller.
	if strings.HasPrefix(prefix.String(), controller+".") {
		return ""
	}
	return controller
}

func controllerHint(ing *Ingress) string {
	for r := range proxy.Routes(ing) {
		// This port name tells the AWS load balancer controller to use an action.
		if r.Upstream().Port.Name == "use-annotation" {
			return "alb"
		}
	}
	class := proxy.ScopeOf(ing).Class
	if strings.Contains(class, "nginx") {
		return ""
	}
	for word := range strings.SplitSeq(class, "-") {
		if slices.Contains(otherControllers, word) {
			return word
		}
	}
	return ""
}
