package main

import (
	"fmt"
	"strings"
)

// The functions here write manifests for the tests. Each takes a name or
// namespace/name, and pieces of a YAML flow map.

func manifestText(apiVersion, kind, name, metadata, rest string) string {
	namespace, bare, hasNamespace := strings.Cut(name, "/")
	if hasNamespace {
		name = bare + ", namespace: " + namespace
	}
	return fmt.Sprintf("---\n{apiVersion: %s, kind: %s, metadata: {name: %s, %s}, %s}\n", apiVersion, kind, name, metadata, rest)
}

func ingressText(name, class, annotations, host, backend string) string {
	paths := "[{path: /, pathType: Prefix, backend: {service: " + backend + "}}]"
	spec := fmt.Sprintf("spec: {ingressClassName: %s, rules: [{host: %s, http: {paths: %s}}]}", class, host, paths)
	return manifestText("networking.k8s.io/v1", "Ingress", name, "annotations: {"+annotations+"}", spec)
}

// albIngress routes to an action. With no groups, the action's annotation is left out.
func albIngress(name, action string, groups ...string) string {
	annotation := ""
	if len(groups) > 0 {
		value := `{"type":"forward","forwardConfig":{"targetGroups":[` + strings.Join(groups, ",") + `]}}`
		annotation = fmt.Sprintf("alb.ingress.kubernetes.io/actions.%s: '%s'", action, value)
	}
	return ingressText(name, "alb", annotation, "shop.test", "{name: "+action+", port: {name: use-annotation}}")
}

func group(service string, port, weight int) string {
	return fmt.Sprintf(`{"serviceName":%q,"servicePort":%d,"weight":%d}`, service, port, weight)
}

// nginxIngress routes to the Service web.
func nginxIngress(name, host string) string {
	return ingressText(name, "nginx", "", host, "{name: web, port: {number: 80}}")
}

func routeText(name, rules string) string {
	return manifestText("gateway.networking.k8s.io/v1", "HTTPRoute", name, "", "spec: {rules: ["+rules+"]}")
}

const webRule = "{backendRefs: [{name: web, port: 80}]}"

func servicesText(names ...string) string {
	var text strings.Builder
	for _, name := range names {
		text.WriteString(manifestText("v1", "Service", name, "", "spec: {ports: [{port: 80}]}"))
	}
	return text.String()
}

// rolloutText has the Services web and web-next.
func rolloutText(name, routing, steps string) string {
	canary := fmt.Sprintf("{stableService: web, canaryService: web-next, trafficRouting: {%s}, steps: [%s]}", routing, steps)
	return manifestText("argoproj.io/v1alpha1", "Rollout", name, "", "spec: {strategy: {canary: "+canary+"}}")
}

func underPlugin(blocks string) string { return "plugins: {noclobber/router: {" + blocks + "}}" }

func podText(ports string) string {
	return "metadata: {labels: {app: web}}, spec: {containers: [{name: web, ports: [" + ports + "]}]}"
}

func deploymentText(name, ports string) string {
	return manifestText("apps/v1", "Deployment", name, "", "spec: {template: {"+podText(ports)+"}}")
}
