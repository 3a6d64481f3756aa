package main

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/noclobber/noclobber/internal/testkit"
)

// A checkCase lists the findings of an input, each as "Object: code", and phrases in them.
type checkCase struct {
	flags, input string
	want, says   []string
}

func runCheckCases(t *testing.T, cases map[string]checkCase) {
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			got := noclobber("check --output json "+c.flags, c.input)
			t.Log(got.Stdout, got.Stderr)
			var findings []jsonFinding
			testkit.OK(t, json.Unmarshal([]byte(got.Stdout), &findings))

			var summaries []string
			var text strings.Builder
			for _, f := range findings {
				summaries = append(summaries, f.Object+": "+f.Code)
				fmt.Fprintf(&text, "%s: %s\n", f.Path, f.Message)
			}
			testkit.Equal(t, c.want, summaries)
			mentions(t, text.String(), c.says...)
			testkit.Equal(t, min(len(c.want), 1), got.Status)
		})
	}
}

func TestCheckObjects(t *testing.T) {
	web := albIngress("a/web", "web", group("web", 80, 100))
	broken := albIngress("a/broken", "web")
	targetsAdmin := manifestText("v1", "Service", "a/web", "", "spec: {selector: {app: web}, ports: [{port: 80, targetPort: admin}]}")
	const canaryKeys = "a.test/canary: 'true', a.test/canary-weight: ten"
	canaryOfWeb := ingressText("a/next", "nginx", canaryKeys, "shop.test", "{name: web-next, port: {number: 80}}")

	runCheckCases(t, map[string]checkCase{
		"no Services":                       {input: web},
		"the Services of another namespace": {input: web + servicesText("b/other")},
		"a Service without a namespace":     {input: web + servicesText("a/other", "web")},
		"only unrelated Services": {
			input: web + servicesText("a/other", "b/web"),
			want:  []string{"Ingress a/web: missing-service"},
		},
		"a wildcard that only an ALB refuses": {
			input: strings.Replace(nginxIngress("web", "shop.test"), "path: /", "path: '/*'", 1),
		},
		"an ignored code": {flags: "--ignore missing-action,other", input: broken},
		"another ignored code": {
			flags: "--ignore unused-action",
			input: broken,
			want:  []string{"Ingress a/broken: missing-action"},
		},
		"faults beside the named Ingress": {flags: "--ingress a/web", input: web + broken + deploymentText("a/web", "{}")},
		"findings in the order of the input": {
			input: deploymentText("z", "{}") + broken,
			want:  []string{"Deployment z: invalid-port", "Ingress a/broken: missing-action"},
		},
		"a target port that the pods lack": {
			input: targetsAdmin + deploymentText("web", "{name: http, containerPort: 80}"),
			want:  []string{"Service a/web: unknown-target-port"},
		},
		"pods of another namespace": {input: targetsAdmin + deploymentText("b/web", "{name: http, containerPort: 80}")},
		"a newer field in a pod":    {input: strings.Replace(deploymentText("web", ""), "containers:", "future: 1, containers:", 1)},
		"a canary under another prefix": {
			flags: "--nginx-prefix a.test",
			input: nginxIngress("a/web", "shop.test") + canaryOfWeb,
			want:  []string{"Ingress a/next: invalid-canary"},
		},
		"a canary whose stable has no namespace": {
			flags: "--nginx-prefix a.test",
			input: nginxIngress("web", "shop.test") + strings.Replace(canaryOfWeb, "ten", "'10'", 1),
		},
		"a sound route": {input: routeText("web", webRule) + servicesText("web")},
		"a route's missing Service": {
			flags: "--route web",
			input: routeText("web", webRule) + servicesText("other") + broken,
			want:  []string{"HTTPRoute web: missing-service"},
		},
	})
}

func TestCheckReadsEveryWorkloadKind(t *testing.T) {
	pod := podText("{name: annotations}")
	template := "template: {" + pod + "}"
	cases := map[string]checkCase{}
	add := func(kind, input, path string) {
		cases[kind] = checkCase{input: input, want: []string{kind + " web: invalid-port"}, says: []string{path + ".containers[0].ports[0]"}}
	}
	for kind, apiVersion := range map[string]string{
		"Deployment": "apps/v1", "StatefulSet": "apps/v1", "DaemonSet": "apps/v1", "ReplicaSet": "apps/v1",
		"ReplicationController": "v1", "Job": "batch/v1", "Rollout": "argoproj.io/v1alpha1",
	} {
		add(kind, manifestText(apiVersion, kind, "web", "", "spec: {"+template+"}"), "spec.template.spec")
	}
	cronJob := manifestText("batch/v1", "CronJob", "web", "", "spec: {jobTemplate: {spec: {"+template+"}}}")
	add("CronJob", cronJob, "spec.jobTemplate.spec.template.spec")
	add("PodTemplate", manifestText("v1", "PodTemplate", "web", "", template), "template.spec")
	add("Pod", manifestText("v1", "Pod", "web", "", "spec: {containers: [{ports: [{}]}]}"), "spec")
	runCheckCases(t, cases)
}

const leftByArgo = `---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: web
  annotations:
    alb.ingress.kubernetes.io/actions.web: '{"Type":"forward","ForwardConfig":{"TargetGroups":[
      {"ServiceName":"web-next","ServicePort":"80","Weight":50},{"ServiceName":"web","ServicePort":"80","Weight":50}]}}'
    alb.ingress.kubernetes.io/actions.preview: '{"Type":"forward","ForwardConfig":{"TargetGroups":[
      {"ServiceName":"web-next","ServicePort":"80","Weight":100}]}}'
    alb.ingress.kubernetes.io/conditions.preview: '[{"field":"http-header","httpHeaderConfig":{"httpHeaderName":"X-A","values":["a"]}}]'
    rollouts.argoproj.io/managed-alb-annotations: '{"web":["alb.ingress.kubernetes.io/actions.web",
      "alb.ingress.kubernetes.io/actions.preview","alb.ingress.kubernetes.io/conditions.preview"]}'
spec:
  ingressClassName: alb
  rules:
    - http:
        paths:
          - {path: /*, pathType: ImplementationSpecific, backend: {service: {name: preview, port: {name: use-annotation}}}}
          - {path: /*, pathType: ImplementationSpecific, backend: {service: {name: web, port: {name: use-annotation}}}}
`

func TestCheckRollouts(t *testing.T) {
	const (
		alb       = "alb: {ingress: web, servicePort: 80}"
		nginx     = "nginx: {stableIngress: web}"
		gateway   = "gateway: {route: web}"
		managed   = "managedRoutes: [{name: preview}], "
		steps     = "{setWeight: 10}, {pause: {}}, {setWeight: 50}"
		preview   = "{setHeaderRoute: {name: preview, match: [{headerName: X-A, headerValue: {exact: a}}]}}"
		tryOthers = "{setWeight: 30}, {experiment: {templates: [{name: a, weight: 30}, {name: b, weight: %d}, {name: c}]}}"
	)
	albWeb := albIngress("web", "web", group("web", 80, 100))
	nginxWeb := nginxIngress("web", "shop.test")
	services := servicesText("web", "web-next")
	refused := []string{"Rollout web: refused"}
	invalid := []string{"Rollout web: invalid-rollout"}
	pingPong := strings.NewReplacer("stableService: web, canaryService: web-next", "pingPong: {pingService: web, pongService: web-next}")
	fromCluster := strings.NewReplacer("name: web, namespace: a", "name: web, namespace: a, uid: u1")

	runCheckCases(t, map[string]checkCase{
		"alone":                       {input: rolloutText("web", alb+", "+nginx, steps)},
		"another router":              {input: rolloutText("web", "istio: {}, plugins: {other/router: {alb: 1}}", preview) + albWeb},
		"alb":                         {input: rolloutText("web", managed+alb, steps+", "+preview) + albWeb + services},
		"alb, creating its action":    {input: rolloutText("web", underPlugin(alb), steps) + albIngress("web", "web") + services},
		"alb, with an experiment":     {input: rolloutText("web", alb, fmt.Sprintf(tryOthers, 40)) + albWeb + services},
		"alb, with the named Ingress": {flags: "--ingress web", input: rolloutText("a/web", alb, steps) + albIngress("web", "web")},
		"alb, as Argo Rollouts leaves it in the middle of its steps": {
			input: rolloutText("web", managed+alb, steps+", "+preview) + leftByArgo + services,
		},
		"alb, with ping-pong": {
			input: pingPong.Replace(rolloutText("web", "alb: {ingress: web, servicePort: 80, rootService: root}", steps)) +
				albIngress("web", "root") + services,
		},
		"alb, with an action that the Rollout does not write": {
			input: rolloutText("web", alb, steps) + albWeb + albIngress("other", "web"),
			want:  []string{"Ingress other: missing-action"},
		},
		"alb, with too much for the experiments": {
			input: rolloutText("web", alb, fmt.Sprintf(tryOthers, 41)) + albWeb,
			want:  refused,
			says:  []string{"spec.strategy.canary.steps[1]: ", "101"},
		},
		"alb, without the canary Service": {
			input: rolloutText("web", alb, steps) + albWeb + servicesText("web"),
			want:  []string{"Ingress web: missing-service"},
			says:  []string{"web-next"},
		},
		"alb, with a mistyped Ingress": {
			input: rolloutText("web", "alb: {ingresses: [web, wbe], servicePort: 80}", steps) + albWeb,
			want:  refused,
			says:  []string{"wbe"},
		},
		"alb, in a cluster's namespace with no Ingress": {
			input: fromCluster.Replace(rolloutText("a/web", alb, steps)) + nginxIngress("b/web", "shop.test"),
			want:  []string{"Rollout a/web: refused"},
		},
		"alb, with two Rollouts on one action": {
			input: rolloutText("first", alb, steps) + rolloutText("web", alb, steps) + albWeb,
			want:  refused,
			says:  []string{`"first"`},
		},
		"alb, with a regex header": {
			input: rolloutText("web", managed+alb, strings.Replace(preview, "exact", "regex", 1)) + albWeb,
			want:  refused,
			says:  []string{"an exact or a prefix value"},
		},
		"a route that is not managed": {input: rolloutText("web", alb, preview), want: refused, says: []string{"managedRoutes"}},
		"a mirror route": {
			input: rolloutText("web", underPlugin(alb), "{setMirrorRoute: {name: a, match: [{}]}}"),
			want:  refused,
		},
		"ping-pong without a root Service": {input: pingPong.Replace(rolloutText("web", alb, steps)), want: invalid},
		"a block in both places":           {input: rolloutText("web", alb+", "+underPlugin(alb), steps), want: invalid},
		"a block without names":            {input: rolloutText("web", underPlugin("gateway: {}"), steps), want: invalid},

		"nginx": {input: rolloutText("web", nginx+", maxTrafficWeight: 1000", "{setWeight: 500}") + nginxWeb + services},
		"nginx, with its canary in the input": {
			input: rolloutText("web", nginx, steps) + nginxWeb + services + "---\n" +
				succeed(t, "canary --owner web --owner-uid u1 --stable web --canary web-next --weight 10", nginxWeb+services),
		},
		"nginx, leaking to another host": {
			input: rolloutText("web", underPlugin(nginx), steps) + nginxWeb + nginxIngress("admin", "admin.test"),
			want:  []string{"Ingress web-web-canary: leaked-traffic"},
			says:  []string{"admin"},
		},
		"nginx, past its total": {input: rolloutText("web", nginx, "{setWeight: 500}") + nginxWeb, want: refused},
		"nginx, with a header route": {
			input: rolloutText("web", managed+underPlugin(nginx), preview) + nginxWeb,
			want:  refused,
			says:  []string{"canary-by-header"},
		},

		"gateway": {
			input: rolloutText("a/web", managed+underPlugin(gateway), preview+", "+fmt.Sprintf(tryOthers, 40)) + routeText("a/web", webRule) + services,
		},
		"gateway, with a named rule": {
			input: rolloutText("web", managed+underPlugin(gateway), preview) + routeText("web", "{name: main, "+webRule[1:]),
			want:  refused,
		},
		"gateway, copying a named rule": {
			input: rolloutText("web", managed+underPlugin("gateway: {routes: [web], rules: [main], copyNamedRules: true}"), preview+", "+steps) +
				routeText("web", "{name: main, "+webRule[1:]),
		},
	})
}

func TestCheckNamesTheRolloutsField(t *testing.T) {
	input := rolloutText("web", underPlugin("alb: {ingress: web, servicePort: 443}"), "{setWeight: 10}, {setWeight: 50}")
	got := noclobber("check", input+albIngress("web", "web", group("web", 80, 100)))
	testkit.Equal(t, 1, strings.Count(got.Stderr, "Rollout web: refused: "))
	mentions(t, got.Stderr, "refused: spec.strategy.canary.steps[0]: Ingress web: ", "443", "servicePort")
}

func TestCheckText(t *testing.T) {
	input := rolloutText("web", "alb: {ingress: web}", "") + servicesText("web", "web-next") + deploymentText("web", "")
	testkit.Equal(t,
		"Services checked: 2. Workloads checked: 1. Rollouts checked: 1. No findings.\n"+
			"Rollout web: some steps were not tried, because the input lacks its Ingresses or routes.\n",
		succeed(t, "check", input))
	testkit.Equal(t, "[]\n", succeed(t, "check --output json", input))
}

func TestCheckKeepsEnvironmentsApart(t *testing.T) {
	line := "check"
	for name, port := range map[string]int{"staging.yaml": 80, "production.yaml": 443} {
		text := rolloutText("web", fmt.Sprintf("alb: {ingress: web, servicePort: %d}", port), "") + albIngress("web", "web", group("web", port, 100))
		path := filepath.Join(t.TempDir(), name)
		testkit.OK(t, os.WriteFile(path, []byte(text), 0o600))
		line += " " + path
	}
	mentions(t, succeed(t, line, ""), "Ingresses checked: 2.")
}

// BenchmarkCheck shows how the time grows with the number of applications in
// one namespace. The baseline only reads the input.
func BenchmarkCheck(b *testing.B) {
	selects := "spec: {selector: {app: web, part-of: shop}, ports: [{port: 80, targetPort: http}]}"
	services := manifestText("v1", "Service", "a/web", "", selects) + servicesText("a/web-next")
	pods := strings.Replace(deploymentText("a/web", "{name: http, containerPort: 80}"), "app: web", "app: web, part-of: shop", 1)
	const steps = "{setWeight: 10}, {setWeight: 50}"
	for _, c := range []struct {
		name        string
		count       int
		application string
	}{
		{"ingresses", 500, albIngress("a/web", "web", group("web", 80, 100)) + services + pods},
		{"alb rollouts", 100, albIngress("a/web", "web") + services + rolloutText("a/web", "alb: {ingress: web, servicePort: 80}", steps)},
		{"nginx rollouts", 100, nginxIngress("a/web", "web.test") + services + rolloutText("a/web", "nginx: {stableIngress: web}", steps)},
		{"gateway rollouts", 100, routeText("a/web", webRule) + services + rolloutText("a/web", underPlugin("gateway: {route: web}"), steps)},
	} {
		for _, count := range []int{c.count, 10 * c.count} {
			var input strings.Builder
			for i := range count {
				input.WriteString(strings.ReplaceAll(c.application, "web", fmt.Sprint("web", i)))
			}
			name := fmt.Sprintf("%s/%d", c.name, count)
			testkit.Bench(b, name+"/check", func() {
				testkit.Equal(b, 0, run([]string{"check"}, strings.NewReader(input.String()), io.Discard, os.Stderr))
			})
			testkit.Bench(b, name+"/baseline", func() {
				_, err := parseFile(document{}, []byte(input.String()))
				testkit.OK(b, err)
			})
		}
	}
}
