package helmports_test

import (
	"testing"

	"github.com/noclobber/noclobber/helmports"
	"github.com/noclobber/noclobber/internal/testkit"
)

func TestPingDevops(t *testing.T) {
	runBlockCases(t, helmports.PingDevops(), map[string]blockCase{
		"flags select the Services": {
			block: `a: {containerPort: 1, servicePort: 2, dataService: "true", clusterService: true, loadBalancerService: "False"},
				a-long-service-only-name: {servicePort: 3, dataService: true}, clusterServiceLabels: {k: 1, gone: null}`,
			want: "a=1/TCP cluster: a=1>1/TCP map[] map[k:1] data: a=2>1/TCP a-long-service-only-name=3>3/TCP",
		},
		"entries that give nothing, and a repeated container port": {
			block: `a: {containerPort: 1}, b: {containerPort: 1}, d: {dataService: true}, e: 5, f: {servicePort: 1}`,
			want:  "a=1/TCP b=1/TCP -d -e -f !b !d",
		},
		"the chart ignores enabled": {
			block: `a: {containerPort: 1, enabled: false}, b: {enabled: "false"}, c: {containerPort: 3, enabled: true}`,
			want:  "c=3/TCP -a -b !a !b",
		},
		"the chart prints a protocol as written, on a Service": {
			block: `a: {containerPort: 1, protocol: udp, clusterService: true}, b: {containerPort: 2, protocol: udp}`,
			want:  "a=1/UDP b=2/UDP cluster: a=1>1/UDP -a.protocol -b.protocol !a",
		},
	})
}

func TestKong(t *testing.T) {
	const http = `http: {enabled: true, containerPort: 8000, servicePort: 80}`
	runBlockCases(t, helmports.Kong(), map[string]blockCase{
		"names and metadata": {
			block: http + `, tls: {enabled: true, containerPort: 8443, servicePort: 443, appProtocol: ""},
				annotations: {k: v}, ingress: {enabled: true}, stream: {}`,
			want: "proxy=8000/TCP proxy-tls=8443/TCP default: kong-proxy=80>8000/TCP kong-proxy-tls=443>8443/TCP map[k:v] map[] -ingress -stream",
		},
		"nameOverride renames only the Service": {
			block: http + `, nameOverride: edge`,
			want:  "proxy=8000/TCP default: kong-proxy=80>8000/TCP -nameOverride",
		},
		"a port needs enabled": {
			block: http + `, tls: {containerPort: 8443}`,
			want:  "proxy=8000/TCP default: kong-proxy=80>8000/TCP -tls",
		},
		"another key is no port": {
			block: http + `, grpc: {enabled: true, containerPort: 1, servicePort: 1}`,
			want:  "proxy=8000/TCP default: kong-proxy=80>8000/TCP -grpc",
		},
		"optional fields": {
			block: `tls: {enabled: true, containerPort: 8443, servicePort: 443,
				overrideServiceTargetPort: 8000, hostPort: 443, nodePort: 30443, appProtocol: https}`,
			want: "proxy-tls=8443/TCP (host :443) default: kong-proxy-tls=443>8000/TCP (node 30443) (app https)",
		},
		"fields that the chart ignores": {
			block: `type: ClusterIP, http: {enabled: true, containerPort: 8000, servicePort: 80,
				nodePort: 30080, overrideServiceTargetPort: 1, protocol: UDP}`,
			want: "proxy=8000/TCP default: kong-proxy=80>8000/TCP -http.nodePort -http.overrideServiceTargetPort -type !http",
		},
		"http off the Service": {
			block: `http: {enabled: true, containerPort: 8000, servicePort: 0}, tls: {enabled: true, containerPort: 8443, servicePort: 443}`,
			want:  "proxy=8000/TCP proxy-tls=8443/TCP default: kong-proxy-tls=443>8443/TCP",
		},
		"tls off the Service": {
			block: http + `, tls: {enabled: true, containerPort: 8443, servicePort: "0"}`,
			want:  "proxy=8000/TCP proxy-tls=8443/TCP default: kong-proxy=80>8000/TCP !tls",
		},
		"the block is off": {
			block: http + `, enabled: false, labels: {k: v}`,
			want:  "-enabled -http -labels",
		},
		"streams": {
			block: http + `, stream: [{containerPort: 53, servicePort: 53, protocol: UDP, nodePort: 30053}, {containerPort: 53, servicePort: 53}]`,
			want: "proxy=8000/TCP stream-53=53/TCP streamudp-53=53/UDP " +
				"default: kong-proxy=80>8000/TCP stream-53=53>53/TCP streamudp-53=53>53/UDP (node 30053)",
		},
		"streams alone get no Service": {
			block: `stream: [{containerPort: 9000, servicePort: 9000}]`,
			want:  "stream-9000=9000/TCP !stream",
		},
		"a stream on the port of http":  {block: http + `, stream: [{containerPort: 1, servicePort: 80}]`, wantError: `stream[0]: Duplicate value: "80/TCP"`},
		"a stream without a number":     {block: `stream: [{servicePort: 80}]`, wantError: "needs containerPort"},
		"a stream that is not a map":    {block: `stream: [9000]`, wantError: "as a map"},
		"streams that are not a list":   {block: `stream: {containerPort: 1}`, wantError: "as a list"},
		"a lower-case stream protocol":  {block: `stream: [{containerPort: 1, protocol: udp}]`, wantError: "write UDP"},
		"a key in the wrong case":       {block: `TLS: {enabled: true, containerPort: 1}`, wantError: "write tls"},
		"an enabled that is not a flag": {block: `enabled: 1`, wantError: "enabled: Invalid value"},
	})
}

func TestOpenTelemetry(t *testing.T) {
	const otlp = `otlp: {enabled: true, containerPort: 4317, servicePort: 317, hostPort: 17, nodePort: 30317, appProtocol: grpc}`
	runBlockCases(t, helmports.OpenTelemetryCollector(), map[string]blockCase{
		"a port needs enabled": {
			block: `jaeger: {enabled: true, containerPort: 6831, servicePort: 6831, protocol: UDP}, metrics: {enabled: false, containerPort: 8888}`,
			want:  "jaeger=6831/UDP default: jaeger=6831>6831/UDP -metrics",
		},
		"a Deployment has no host ports": {
			block: otlp,
			want:  "otlp=4317/TCP default: otlp=317>4317/TCP (node 30317) (app grpc) -otlp.hostPort",
		},
		"no container port":      {block: `a: {enabled: true, servicePort: 1}`, want: "default: a=1>1/TCP !a"},
		"a lower-case protocol":  {block: `a: {enabled: true, containerPort: 1, servicePort: 1, protocol: udp}`, wantError: `"udp"`},
		"an invalid appProtocol": {block: `a: {enabled: true, containerPort: 1, servicePort: 1, appProtocol: "a b"}`, wantError: "a.appProtocol"},
		"a misspelt nodePort":    {block: `a: {enabled: true, containerPort: 1, servicePort: 1, nodeport: 30000}`, wantError: "write nodePort"},
		"a node port twice":      {block: otlp + `, a: {enabled: true, containerPort: 1, servicePort: 1, nodePort: 30317}`, wantError: "on the nodes"},
	})
	runBlockCases(t, helmports.OpenTelemetryDaemonSet(), map[string]blockCase{
		"a DaemonSet has host ports": {block: otlp, want: "otlp=4317/TCP (host :17) default: otlp=317>4317/TCP (node 30317) (app grpc)"},
		"a host port twice":          {block: otlp + `, a: {enabled: true, containerPort: 1, servicePort: 1, hostPort: 17}`, wantError: "on the host"},
	})
}

func TestTraefik(t *testing.T) {
	const exposed = `port: 8443, exposedPort: 443, expose: {default: true}`
	runBlockCases(t, helmports.Traefik("internal"), map[string]blockCase{
		"each Service targets the name": {
			block: `web: {port: 8000, exposedPort: 80, expose: {default: true}},
				admin: {port: 9000, containerPort: 9001, expose: {default: false, internal: true, other: true}}`,
			want: "admin=9001/TCP web=8000/TCP default: web=80>web/TCP internal: admin=9000>admin/TCP -admin.expose.other",
		},
		"names are lower-cased and cut": {
			block: `Postgres-Reads-Only: {` + exposed + `}`,
			want:  "postgres-reads=8443/TCP default: postgres-reads=443>postgres-reads/TCP",
		},
		"empty fields are not set": {
			block: `a: {port: 1, containerPort: 0, exposedPort: "", targetPort: "", nodePort: 0, hostPort: null, expose: {default: true}}`,
			want:  "a=1/TCP default: a=1>a/TCP",
		},
		"a target by number": {block: `a: {targetPort: "80", ` + exposed + `}`, want: "a=8443/TCP default: a=443>80/TCP"},
		"a target by name":   {block: `a: {targetPort: Web, ` + exposed + `}`, want: "a=8443/TCP default: a=443>web/TCP"},
		"one host port on two addresses": {
			block: `a: {port: 1, hostPort: 80, hostIP: 192.0.2.1}, b: {port: 2, hostPort: 80, hostIP: 192.0.2.2}, c: {port: 3, hostIP: "::"}`,
			want:  "a=1/TCP (host 192.0.2.1:80) b=2/TCP (host 192.0.2.2:80) c=3/TCP -c.hostIP",
		},
		"HTTP/3": {
			block: `a: {http3: {enabled: true}, nodePort: 30443, appProtocol: https, ` + exposed + `}`,
			want: "a=8443/TCP a-http3=8443/UDP " +
				"default: a=443>a/TCP (node 30443) (app https) a-http3=443>a-http3/UDP (node 30443) (app https)",
		},
		"HTTP/3 on an advertised port": {
			block: `a: {http3: {enabled: true, advertisedPort: 4443}, hostPort: 443, containerPort: 9443, ` + exposed + `}`,
			want:  "a=9443/TCP (host :443) a-http3=8443/UDP (host :4443) default: a=443>a/TCP a-http3=4443>a-http3/UDP",
		},
		"HTTP/3 on an advertised port and its twin's node port": {
			block: `a: {http3: {enabled: true, advertisedPort: 4443}, nodePort: 30443, ` + exposed + `}`,
			want:  "a=8443/TCP a-http3=8443/UDP default: a=443>a/TCP (node 30443) a-http3=4443>a-http3/UDP (node 30443) !a.http3",
		},
		"HTTP/3 that is not exposed": {block: `a: {port: 1, http3: {enabled: true}}`, want: "a=1/TCP a-http3=1/UDP"},
		"HTTP/3 without an exposed port": {
			block: `a: {port: 1, http3: {enabled: true}, expose: {default: true}}`,
			want:  "a=1/TCP a-http3=1/UDP default: a=1>a/TCP a-http3=1>a-http3/UDP !a.http3",
		},
		"the chart ignores enabled": {block: `a: {port: 1, enabled: false}`, want: "-a !a"},

		"HTTP/3 whose name is cut to its twin's": {block: `fifteen-chars-x: {port: 1, http3: {enabled: true}}`, wantError: "keep one"},
		"a name in capitals on a Service port that is taken": {
			block:     `UPPERCASE: {port: 443, expose: {default: true}}, websecure: {` + exposed + `}`,
			wantError: `websecure: Duplicate value: "443/TCP"`,
		},
		"a name that stays invalid":    {block: `my_port: {port: 1}`, wantError: "not a valid port name"},
		"an invalid target":            {block: `a: {port: 1, targetPort: a.b}`, wantError: "a.targetPort"},
		"a target with a leading zero": {block: `a: {port: 1, targetPort: "080"}`, wantError: "leading zero"},
		"expose as a flag":             {block: `web: {port: 80, expose: true}`, wantError: `web.expose: Invalid value: "true": write it as a map`},
		"a lower-case protocol":        {block: `a: {port: 1, protocol: udp}`, wantError: "write UDP"},
	})
}

func TestBJWS(t *testing.T) {
	runBlockCases(t, helmports.BJWS(), map[string]blockCase{
		"targets, and no container ports": {
			block: `a: {port: 80, targetPort: 8080, protocol: HTTP}, b: {port: 81, targetPort: ""},
				c: {port: 82, targetPort: web}, d: {port: 83, enabled: false}, e: {port: 84, targetPort: 8080}`,
			want: "default: a=80>8080/TCP b=81>81/TCP c=82>web/TCP e=84>8080/TCP -d",
		},
		"a long name and optional fields": {
			block: `longer-than-a-container-allows: {port: 1, nodePort: 30001, appProtocol: h2c}`,
			want:  "default: longer-than-a-container-allows=1>1/TCP (node 30001) (app h2c)",
		},
		"a lower-case protocol": {block: `a: {port: 80, protocol: http}`, want: "default: a=80>80/TCP !a"},
		"a range":               {block: `a: {portRange: {start: 1, end: 3}}`, want: "-a !a"},
	})
}

func TestBitnami(t *testing.T) {
	runBlockCases(t, helmports.Bitnami(), map[string]blockCase{
		"scalars": {
			block: `http: 8080, https: "8443", none: null, blank: "", extra: []`,
			want:  "http=8080/TCP https=8443/TCP -blank -extra -none",
		},
		"camel case": {
			block: `amqpTls: 5671, amqp2: 1, amqp: 5672, webUI: 2`,
			want:  "amqp=5672/TCP amqp-tls=5671/TCP amqp2=1/TCP web-ui=2/TCP",
		},
		"nested maps": {
			block: `otlp: {grpc: 4317, http: "4318", protocol: TCP, debug: ""}, zipkin: {enabled: false, http: 9411}`,
			want:  "otlp-grpc=4317/TCP otlp-http=4318/TCP -otlp.debug -otlp.protocol -zipkin",
		},
		"keys that give no valid name": {
			block: `distributedTracing: 1, jaeger: {thriftCompact: 2}`,
			want:  "=1/TCP =2/TCP !distributedTracing !jaeger.thriftCompact",
		},
		"two keys that give one name": {block: `amqpTls: 1, amqp-tls: 2`, wantError: `amqpTls: Invalid value: "amqp-tls" also gives`},
		"a nested leading zero":       {block: `otlp: {grpc: "04317"}`, wantError: "otlp.grpc"},
	})
}

func TestBitnamiReadsAnAliasOnce(t *testing.T) {
	loop := values{"web": 80}
	loop["x"] = loop
	got, err := helmports.Parse(values{"a": loop, "b": loop}, helmports.Bitnami())
	testkit.OK(t, err)
	testkit.Equal(t, "a-web=80/TCP !a.x !b", summary(got))
}
