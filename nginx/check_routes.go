package nginx

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"
)

// checkCanarySpec checks each route of a canary against the Ingresses around it.
// What several routes have in common is reported once, on the first of them.
func (o *objectCheck) checkCanarySpec() {
	for i, rule := range o.ing.Spec.Rules {
		if rule.HTTP == nil {
			o.Add(CodeInvalidCanary, field.NewPath("spec", "rules").Index(i),
				"the nginx controller crashes on a canary's rule without http; remove the rule")
		}
	}
	controller := o.prefix.otherController(o.ing)
	if controller != "" {
		o.Add(CodeWrongClass, field.NewPath("spec", "ingressClassName"),
			"this Ingress is for the %s controller, which ignores nginx's canary keys, "+
				"so the canary may take all traffic; use that controller's own way to split traffic", controller)
		return
	}

	type split struct{ canary, stable upstream }
	proxy := o.proxies[scopeOf(o.ing)]
	seenUpstreams := map[upstream]bool{}
	seenSplits := map[split]bool{}
	seenStables := map[*Ingress]bool{}
	for r := range routesOf(o.ing) {
		if isFirst(seenUpstreams, r.upstream) {
			o.checkService(r)
			o.checkUpstream(proxy, r)
		}
		o.checkLocation(proxy, r)

		stable, isSplit := proxy.splitBy(r)
		if isSplit && isFirst(seenSplits, split{r.upstream, stable.upstream}) {
			o.checkSplit(proxy, r, stable)
		}
		if isSplit && isFirst(seenStables, stable.ing) {
			o.checkSettings(stable.ing)
		}
	}
}

// isFirst adds key to seen, and reports whether it was new.
func isFirst[K comparable](seen map[K]bool, key K) bool {
	if seen[key] {
		return false
	}
	seen[key] = true
	return true
}

// checkUpstream finds the other Ingresses that route to the canary's upstream.
func (o *objectCheck) checkUpstream(proxy *proxy, r route) {
	ordinary, isShared := proxy.ordinaryUse[r.upstream]
	if isShared {
		o.Add(CodeSharedUpstream, r.field(),
			"%s is also the backend of %s; depending on which Ingress is the oldest, the canary gets no traffic "+
				"or all of it, or that path answers 404; route only canaries to this Service and port",
			r.upstream, ordinary)
	}
	other := proxy.policies[r.upstream].opponent(o.prefix.policyOf(o.ing).effect())
	if other != nil {
		o.Add(CodeConflictingCanaries, r.field(),
			"the canary %q also routes to %s, with another weight or rule, and nginx applies the oldest canary's to all; "+
				"give them the same canary keys, or delete one",
			other.ing.Name, r.upstream)
	}
}

// checkLocation requires that ordinary Ingresses have the canary's location, and agree on its backend.
func (o *objectCheck) checkLocation(proxy *proxy, r route) {
	ordinary := proxy.ordinaryAt[r.location]
	if ordinary == nil {
		if o.isComplete[o.ing.Namespace] && !o.isServedInAnyNamespace(r) {
			o.Add(CodeUnmatchedPath, r.field(),
				"no ordinary Ingress %s has %s, so the canary gets no traffic there, and nginx may drop %s on its other paths too; "+
					"use the class, host, path and pathType of the stable Ingress",
				describeClass(classOf(o.ing)), r.location, r.upstream)
		}
		return
	}
	if ordinary.dissenter != nil && !r.location.isDefaultBackend {
		o.Add(CodeWrongStable, r.field(),
			"Ingress %q routes %s to %s, and Ingress %q to %s; nginx serves and splits only the oldest; remove one of the two paths",
			ordinary.oldest.ing.Name, r.location, ordinary.oldest.upstream, ordinary.dissenter.ing.Name, ordinary.dissenter.upstream)
	}
}

func describeClass(class string) string {
	if class == "" {
		return "without a class"
	}
	return fmt.Sprintf("of class %q", class)
}

// checkSplit finds what else happens when a canary's route splits the upstream of stable.
func (o *objectCheck) checkSplit(proxy *proxy, r, stable route) {
	leaks := proxy.unmirrored[stable.upstream]
	if len(leaks) > 0 {
		o.Add(CodeLeakedTraffic, r.field(),
			"nginx splits all traffic to %s, so the canary also gets requests for %s; "+
				"route those to another Service, or give them a canary too",
			stable.upstream, describeRoutes(leaks))
	}
	otherCanary := proxy.splitters[stable.upstream].opponent(r.upstream)
	if otherCanary != nil {
		o.Add(CodeSecondCanary, r.field(),
			"the canary %q also splits %s, to %s, and nginx uses only the oldest canary of a Service and port; delete one of them",
			otherCanary.ing.Name, stable.upstream, otherCanary.upstream)
	}
	otherStable := proxy.stableServices[r.upstream].opponent(stable.upstream.Name)
	if otherStable != nil {
		o.Add(CodeWrongStable, r.field(),
			"%s takes traffic from Service %q here, and from Service %q at %s; "+
				"remove the canary's path for the one that it does not replace",
			r.upstream, stable.upstream.Name, otherStable.upstream.Name, otherStable)
	}
}

// describeRoutes names only the first few, so that a message stays short in any namespace.
func describeRoutes(routes []route) string {
	const maxNamed = 5
	var names []string
	for _, r := range routes[:min(len(routes), maxNamed)] {
		names = append(names, r.String())
	}
	if len(routes) > maxNamed {
		names = append(names, fmt.Sprintf("%d more", len(routes)-maxNamed))
	}
	return strings.Join(names, " and ")
}
