package helmports_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp/cmpopts"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/noclobber/noclobber/helmports"
	"github.com/noclobber/noclobber/internal/testkit"
)

type values = map[string]any

type parseCase struct {
	Name, WantError     string
	Services            values
	WantPorts           []corev1.ContainerPort
	WantDataAnnotations map[string]string
}

func TestCases(t *testing.T) {
	phrases := map[string]string{
		"reserved-name":     "reserved",
		"invalid-name":      "not a valid port name",
		"port-out-of-range": "out of range",
		"port-not-integer":  "not an integer",
		"missing-port":      "needs this port",
		"misspelt-field":    "misspelt",
	}
	for _, c := range testkit.Cases[parseCase](t) {
		t.Run(c.Name, func(t *testing.T) {
			got, err := helmports.Parse(c.Services, helmports.PingDevops())
			if c.WantError != "" {
				testkit.Refused(t, err, phrases[c.WantError])
				testkit.Equal(t, helmports.Block{}, got)
				return
			}
			testkit.OK(t, err)
			testkit.Equal(t, c.WantPorts, got.ContainerPorts, cmpopts.EquateEmpty())
			if c.WantDataAnnotations != nil {
				testkit.Equal(t, c.WantDataAnnotations, got.Services["data"].Annotations)
			}
		})
	}
}

// load reads the inside of a YAML flow map.
func load(t *testing.T, text string) values {
	t.Helper()
	var block values
	testkit.OK(t, yaml.Unmarshal([]byte("{"+text+"}"), &block))
	return block
}

// summary writes a block on one line. First come the container ports, as
// name=number/protocol. Each Service follows, with its ports as
// name=number>target/protocol and then its metadata. Last come -skipped and
// !warned keys.
func summary(b helmports.Block) string {
	var parts []string
	for _, p := range b.ContainerPorts {
		parts = append(parts, fmt.Sprintf("%s=%d/%s", p.Name, p.ContainerPort, p.Protocol))
	}
	for _, name := range slices.Sorted(maps.Keys(b.Services)) {
		s := b.Services[name]
		parts = append(parts, name+":")
		for _, p := range s.Ports {
			parts = append(parts, fmt.Sprintf("%s=%d>%s/%s", p.Name, p.Port, p.TargetPort.String(), p.Protocol))
		}
		if s.Annotations != nil || s.Labels != nil {
			parts = append(parts, fmt.Sprint(s.Annotations, s.Labels))
		}
	}
	for _, note := range b.Skipped {
		parts = append(parts, "-"+note.Key)
	}
	for _, note := range b.Warnings {
		parts = append(parts, "!"+note.Key)
	}
	return strings.Join(parts, " ")
}

// chartCase is a block and the summary of its result.
type chartCase struct {
	schema      helmports.Schema
	block, want string
}

func TestCharts(t *testing.T) {
	for name, c := range map[string]chartCase{
		"ping-devops selects Services by flags": {
			schema: helmports.PingDevops(),
			block: `a: {containerPort: 1, servicePort: 2, dataService: "true", clusterService: true, loadBalancerService: "False"},
				a-long-service-only-name: {servicePort: 3, dataService: true}, clusterServiceLabels: {k: 1, gone: null}`,
			want: "a=1/TCP cluster: a=1>1/TCP map[] map[k:1] data: a=2>1/TCP a-long-service-only-name=3>3/TCP",
		},
		"ping-devops skips and warns": {
			schema: helmports.PingDevops(),
			block: `a: {containerPort: 1}, b: {containerPort: 1}, c: {containerPort: 0, enabled: false},
				d: {dataService: true}, e: 5, f: {servicePort: 1}`,
			want: "a=1/TCP b=1/TCP -c -d -e -f !b !d",
		},
		"kong": {
			schema: helmports.Kong(),
			block: `enabled: true, annotations: {k: v}, http: {enabled: true, containerPort: 8000, servicePort: 80},
				tls: {containerPort: 8443}, ingress: {enabled: true}`,
			want: "http=8000/TCP default: http=80>8000/TCP map[k:v] map[] -enabled -ingress -tls",
		},
		"opentelemetry-collector": {
			schema: helmports.OpenTelemetryCollector(),
			block: `jaeger: {enabled: true, containerPort: 6831, servicePort: 6831, protocol: UDP},
				metrics: {enabled: false, containerPort: 8888}`,
			want: "jaeger=6831/UDP default: jaeger=6831>6831/UDP -metrics",
		},
		"traefik": {
			schema: helmports.Traefik("internal"),
			block: `web: {port: 8000, exposedPort: 80, expose: {default: true}},
				admin: {port: 9000, containerPort: 9001, expose: {default: false, internal: true}}`,
			want: "admin=9001/TCP web=8000/TCP default: web=80>8000/TCP internal: admin=9000>9001/TCP",
		},
		"bjw-s": {
			schema: helmports.BJWS(),
			block: `a: {port: 80, targetPort: 8080, protocol: http}, b: {port: 81},
				c: {port: 82, targetPort: web}, d: {port: 83, enabled: false}`,
			want: "a=8080/TCP b=81/TCP default: a=80>8080/TCP b=81>81/TCP c=82>web/TCP -d",
		},
		"bitnami reads scalars": {
			schema: helmports.Bitnami(),
			block:  `http: 8080, https: "8443", none: null, extra: []`,
			want:   "http=8080/TCP https=8443/TCP -extra -none",
		},
		"bitnami splits camel case": {
			schema: helmports.Bitnami(),
			block:  `amqpTls: 5671, amqp2: 1, amqp: 5672, webUI: 2`,
			want:   "amqp=5672/TCP amqp-tls=5671/TCP amqp2=1/TCP web-ui=2/TCP",
		},
		"a reserved key of the caller's schema": {
			schema: helmports.Schema{ContainerPort: []string{"port"}, Reserved: []string{"probe"}},
			block:  `probe: {port: 1}`,
			want:   "-probe",
		},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := helmports.Parse(load(t, c.block), c.schema)
			testkit.OK(t, err)
			testkit.Equal(t, c.want, summary(got))
		})
	}
}

func TestParseRefuses(t *testing.T) {
	for name, c := range map[string]struct{ block, phrase string }{
		"a fraction":                    {`a: {containerPort: 80.5}`, "a.containerPort: Invalid value"},
		"a float that lost digits":      {`a: {containerPort: 1e30}`, "not an integer"},
		"a number that wraps to 80":     {`a: {containerPort: 4294967376}`, "out of range"},
		"a list for a number":           {`a: {containerPort: [80]}`, "a list"},
		"an unknown protocol":           {`a: {containerPort: 80, protocol: HTTP}`, "a.protocol: Unsupported"},
		"a flag in the wrong case":      {`a: {containerPort: 80, dataservice: true}`, "write dataService"},
		"a field with an underscore":    {`a: {container_port: 80}`, "write containerPort"},
		"a number for a flag":           {`a: {containerPort: 80, clusterService: 1}`, "true or false"},
		"a Service without its number":  {`a: {servicePort: 80, clusterService: true}`, "a.containerPort: Required"},
		"metadata in the wrong case":    {`Annotations: {k: v}`, "write annotations"},
		"text for metadata":             {`annotations: text`, "as a map"},
		"a fraction in an annotation":   {`annotations: {version: 1.10}`, "in quotes"},
		"an invalid annotation key":     {`annotations: {a/b/c: v}`, "annotations: Invalid value"},
		"an invalid label value":        {`labels: {k: "a b"}`, "labels: Invalid value"},
		"one port twice on one Service": {`a: {servicePort: 80, dataService: true}, b: {servicePort: 80, dataService: true}`, `"a" has the same port`},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := helmports.Parse(load(t, c.block), helmports.PingDevops())
			testkit.Refused(t, err, c.phrase)
		})
	}
}

func TestNestedFlagNeedsAMap(t *testing.T) {
	_, err := helmports.Parse(load(t, `web: {port: 80, expose: true}`), helmports.Traefik())
	testkit.Refused(t, err, "web.expose", "as a map")
}

func TestTwoKeysGiveOneName(t *testing.T) {
	_, err := helmports.Parse(load(t, `amqpTls: 1, amqp-tls: 2`), helmports.Bitnami())
	testkit.Refused(t, err, "amqpTls", "keep one")
}

func TestTwoKeysHaveOneText(t *testing.T) {
	_, err := helmports.Parse(values{"labels": map[any]any{1: "a", "1": "b"}}, helmports.PingDevops())
	testkit.Refused(t, err, "two keys")
}

func BenchmarkScale(b *testing.B) {
	for _, n := range []int{4, 40, 400} {
		schema := helmports.PingDevops()
		block := values{"annotations": values{"a": "b"}}
		for i := 1; i <= n; i++ {
			block[fmt.Sprint("port-", i)] = values{"containerPort": i, "servicePort": i, "dataService": true}
		}
		testkit.Bench(b, fmt.Sprint("ports=", n), func() { _, _ = helmports.Parse(block, schema) })
	}
}
