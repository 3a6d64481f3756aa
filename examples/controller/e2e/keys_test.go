package e2e

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/noclobber/noclobber/annotations"
	"github.com/noclobber/noclobber/helmports"
	"github.com/noclobber/noclobber/internal/testkit"
	"github.com/noclobber/noclobber/nginx"
)

func TestDoubledPrefix(t *testing.T) {
	_, c := newNamespace(t, nil)
	const key = "metrics.example.org/probe"
	built, err := nginx.Build(newIngress(t, "web", "{number: 80}"), nginx.Canary{
		Owner: metav1.OwnerReference{Name: "shop"}, StableService: "shop-stable", CanaryService: "shop-canary",
		Annotations: map[string]string{key: "on", "canary-by-header": "X-Preview"},
	})
	testkit.OK(t, err)

	doubled := built.DeepCopy()
	doubled.Annotations[nginxPrefix+key] = "on"
	refused(t, c.Create(t.Context(), doubled), nginxPrefix+key)
	testkit.OK(t, c.Create(t.Context(), built))
	testkit.Equal(t, "on", built.Annotations[key])
}

func genAnnotations(r testkit.Rand) map[string]string {
	letters := func(count int) string { return strings.Repeat("a", count) }
	const kelvinSign = "\u212a" // its lower case is the ASCII letter k
	prefix := testkit.Pick(r, "", "", "example.org/", "Example.ORG/", "a/b/", "/", "a_b/", "a..b/", "-a/",
		kelvinSign+".io/", letters(253)+"/", letters(254)+"/")
	name := testkit.Pick(r, "a", "Name", "a.b_c-D", "9", "", "-a", "a.", "a b", "é", kelvinSign, "a\n", letters(63), letters(64))
	key := prefix + name
	const limit = 256 << 10
	valueSize := testkit.Pick(r, 0, 0, 1, 1, 9, 9, limit-len(key), limit-len(key)+1)
	return map[string]string{key: letters(valueSize)}
}

func TestValidateAgreesWithTheServer(t *testing.T) {
	_, c := newNamespace(t, nil)
	verdicts := map[bool]int{}
	testkit.Property(t, "generated", genAnnotations, func(fresh func() map[string]string) error {
		object := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "a", Annotations: fresh()}}
		err := c.Create(t.Context(), object, client.DryRunAll)
		if err != nil && !apierrors.IsInvalid(err) {
			return err
		}
		verdicts[err == nil]++
		return testkit.Same(err == nil, annotations.Validate(fresh()) == nil)
	})
	t.Logf("%d keys accepted and %d refused by both", verdicts[true], verdicts[false])
	testkit.Equal(t, 2, len(verdicts))
}

// values is a block of Helm values with the schema to read it by.
type values struct {
	Schema helmports.Schema
	Block  map[string]any
}

// genValues has faults too, so that Parse has something to keep from the server.
func genValues(r testkit.Rand) values {
	schema := testkit.Pick(r, helmports.PingDevops(), helmports.Kong(), helmports.OpenTelemetryCollector(),
		helmports.Traefik(), helmports.BJWS(), helmports.Bitnami())
	annotationKey := testkit.Pick(r, "a.io/b", "a.io/b", "c", "d", "a/b/c")
	block := map[string]any{
		"annotations": map[string]any{annotationKey: true},
		"labels":      map[string]any{"tier": 1},
	}
	number := func() any { return testkit.Pick[any](r, 80, int64(81), 443.0, "8080", 53, 65535, 1, 9000, 9001, 65536) }
	for range 1 + r.Intn(3) {
		var entry any = map[string]any{
			"containerPort":       number(),
			"servicePort":         number(),
			"port":                number(),
			"targetPort":          testkit.Pick(r, nil, number(), "web"),
			"protocol":            testkit.Pick[any](r, nil, "TCP", "udp", "SCTP"),
			"enabled":             true,
			"expose":              map[string]any{"default": true},
			"dataService":         "true",
			"clusterService":      r.OneIn(2),
			"loadBalancerService": r.OneIn(2),
		}
		if schema.Scalars {
			entry = number()
		}
		name := testkit.Pick(r, "http", "dns", "dns-udp", "a1", "otlp-http", "ldaps", "fifteen-letters", "sixteen-letters0", "Web", "80")
		block[name] = entry
	}
	return values{Schema: schema, Block: block}
}

func TestHelmPortsAreAccepted(t *testing.T) {
	_, c := newNamespace(t, nil)
	var pods, services int
	testkit.Property(t, "generated", genValues, func(fresh func() values) error {
		block, refusal := helmports.Parse(fresh().Block, fresh().Schema)
		var errs []error
		if refusal == nil {
			pods++
			pod := &corev1.Pod{
				ObjectMeta: metav1.ObjectMeta{Name: "a"},
				Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "a", Image: "a", Ports: block.ContainerPorts}}},
			}
			errs = append(errs, c.Create(t.Context(), pod, client.DryRunAll))
		}
		for name, parsed := range block.Services {
			services++
			service := &corev1.Service{
				ObjectMeta: metav1.ObjectMeta{Name: "a", Annotations: parsed.Annotations, Labels: parsed.Labels},
				Spec:       corev1.ServiceSpec{Ports: parsed.Ports},
			}
			err := c.Create(t.Context(), service, client.DryRunAll)
			if err != nil {
				errs = append(errs, fmt.Errorf("%s: %w", name, err))
			}
		}
		return errors.Join(errs...)
	})
	t.Logf("%d Pods and %d Services accepted", pods, services)
	testkit.Equal(t, true, pods > 50 && services > 50)
}
