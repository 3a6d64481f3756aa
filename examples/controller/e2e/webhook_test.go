package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/noclobber/noclobber/internal/testkit"
)

const (
	class    = "service.k8s.aws/nlb"
	manifest = `
apiVersion: v1
kind: Service
metadata:
  name: shop
spec:
  type: LoadBalancer
  ports: [{name: web, port: 80, targetPort: 8080}]
`
)

// startProgram builds and runs the example as its users would.
func startProgram(t *testing.T, namespace string) {
	program := filepath.Join(t.TempDir(), "controller")
	output, err := exec.Command("go", "build", "-o", program, "..").CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	config := filepath.Join(t.TempDir(), "kubeconfig")
	text, err := asController.KubeConfig()
	testkit.OK(t, err)
	testkit.OK(t, os.WriteFile(config, text, 0o600))

	hook := env.WebhookInstallOptions
	cmd := exec.CommandContext(t.Context(), program, "--kubeconfig", config, "--namespace", namespace,
		"--webhook-cert-dir", hook.LocalServingCertDir, "--webhook-port", fmt.Sprint(hook.LocalServingPort))
	var logs strings.Builder
	cmd.Stderr = &logs
	testkit.OK(t, cmd.Start())
	t.Cleanup(func() {
		err := cmd.Wait()
		if t.Failed() {
			t.Logf("the program ended with %v:\n%s", err, &logs)
		}
	})
}

// installWithClass leaves a Helm release at revision 2 whose Service has a class
// that the chart lacks, as AWS's load balancer controller adds one on creation.
func installWithClass(t *testing.T, namespace string, c client.Client) *corev1.Service {
	chart := t.TempDir()
	testkit.OK(t, os.Mkdir(chart+"/templates", 0o700))
	testkit.OK(t, os.WriteFile(chart+"/Chart.yaml", []byte("{apiVersion: v2, name: shop, version: 1.0.0}"), 0o600))
	template := strings.Replace(manifest, "8080", "{{ .Values.port }}", 1)
	testkit.OK(t, os.WriteFile(chart+"/templates/service.yaml", []byte(template), 0o600))
	testkit.OK(t, tool("", "helm install shop "+chart+" --set port=8080 --server-side=false -n "+namespace))
	testkit.OK(t, tool("", "helm upgrade shop "+chart+" --set port=9090 --server-side=false -n "+namespace))

	installed := shop(t, c)
	testkit.OK(t, c.Delete(t.Context(), installed))
	service := parse[corev1.Service](t, strings.Replace(manifest, "8080", "9090", 1)+"  loadBalancerClass: "+class)
	service.Labels = installed.Labels
	service.Annotations = installed.Annotations
	testkit.OK(t, c.Create(t.Context(), service))
	return service
}

// shop returns the stored Service of that name.
func shop(t *testing.T, c client.Client) *corev1.Service {
	t.Helper()
	service := &corev1.Service{}
	testkit.OK(t, c.Get(t.Context(), client.ObjectKey{Name: "shop"}, service))
	return service
}

const rollback = "helm rollback shop 1 --force-replace --server-side=false -n "

func TestReplacementsFailWithoutTheWebhook(t *testing.T) {
	namespace, c := newNamespace(t, nil)
	installWithClass(t, namespace, c)
	refused(t, tool(manifest, "kubectl replace -f - -n "+namespace), "spec.loadBalancerClass")
	refused(t, tool("", rollback+namespace), "spec.loadBalancerClass")
}

func TestProgram(t *testing.T) {
	namespace, c := newNamespace(t, map[string]string{"noclobber.example.com/preserve-services": "true"})
	want := installWithClass(t, namespace, c).Spec
	startProgram(t, namespace)
	replace := "kubectl replace -f - -n " + namespace
	eventually(t, func() error { return tool(manifest, replace+" --dry-run=server") })

	t.Run("helm rollback", func(t *testing.T) {
		testkit.OK(t, tool("", rollback+namespace))
		want.Ports[0].TargetPort.IntVal = 8080
		testkit.Equal(t, want, shop(t, c).Spec)
	})
	t.Run("kubectl replace, with a renamed port", func(t *testing.T) {
		testkit.OK(t, tool(strings.Replace(manifest, "web", "http", 1), replace))
		want.Ports[0].Name = "http"
		testkit.Equal(t, want, shop(t, c).Spec)
	})
	t.Run("an explicit change is still refused", func(t *testing.T) {
		refused(t, tool(manifest+"  loadBalancerClass: example.com/other", replace), "spec.loadBalancerClass")
	})
	t.Run("type changes", func(t *testing.T) {
		testkit.OK(t, tool("", `kubectl patch service shop -p {"spec":{"type":"ClusterIP"}} -n `+namespace))
		testkit.Equal(t, nil, shop(t, c).Spec.LoadBalancerClass)
		for _, to := range []string{"NodePort", "LoadBalancer", "ExternalName\n  externalName: example.org", "ClusterIP", "LoadBalancer"} {
			testkit.OK(t, tool(strings.Replace(manifest, "LoadBalancer", to, 1), replace))
			testkit.Equal(t, strings.Fields(to)[0], string(shop(t, c).Spec.Type))
		}
	})
	t.Run("deletion and finalizer removal", func(t *testing.T) {
		withFinalizer := strings.Replace(manifest, "name: shop", "name: shop\n  finalizers: [example.com/hold]", 1)
		testkit.OK(t, tool(withFinalizer, replace))
		testkit.OK(t, tool("", "kubectl delete service shop --wait=false -n "+namespace))
		testkit.Equal(t, false, shop(t, c).DeletionTimestamp.IsZero())
		testkit.OK(t, tool("", `kubectl patch service shop --type merge -p {"metadata":{"finalizers":null}} -n `+namespace))
		err := c.Get(t.Context(), client.ObjectKey{Name: "shop"}, &corev1.Service{})
		testkit.Equal(t, true, apierrors.IsNotFound(err))
	})
	t.Run("canaries", func(t *testing.T) {
		s := stock(t, namespace, c)
		s.create()
		s.await(10)
	})
}
