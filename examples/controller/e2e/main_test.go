// Package e2e tests the library and the example controller against a real
// kube-apiserver and etcd, with real kubectl and helm. Run scripts/e2e.
package e2e

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/yaml"

	"github.com/noclobber/noclobber/internal/testkit"
)

var (
	env = &envtest.Environment{UseExistingCluster: testkit.Ptr(false)}
	// admin may do anything on the test server.
	admin client.Client
	// home is the home folder of kubectl and helm, and kubeconfig a file in it.
	home       string
	kubeconfig string
	// asController has the permissions of config/rbac.yaml and no others.
	asController *envtest.AuthenticatedUser
)

func TestMain(m *testing.M) {
	err := runSuite(m)
	if err != nil {
		log.Fatal(err)
	}
}

// runSuite runs the tests on one API server, which it starts and stops.
func runSuite(m *testing.M) error {
	assets := os.Getenv("KUBEBUILDER_ASSETS")
	if assets == "" {
		return errors.New("run scripts/e2e, or set KUBEBUILDER_ASSETS to a folder with kube-apiserver, etcd and kubectl")
	}
	err := os.Setenv("PATH", assets+string(os.PathListSeparator)+os.Getenv("PATH"))
	if err != nil {
		return err
	}
	home, err = os.MkdirTemp("", "noclobber-e2e")
	if err != nil {
		return err
	}
	defer os.RemoveAll(home)

	config, err := startServer()
	if err != nil {
		return err
	}
	err = connect(config)
	if err == nil {
		m.Run()
	}
	return errors.Join(err, env.Stop())
}

func startServer() (*rest.Config, error) {
	ctrl.SetLogger(logr.Discard())
	env.ControlPlaneStartTimeout = 2 * time.Minute
	env.WebhookInstallOptions = envtest.WebhookInstallOptions{
		Paths:            []string{"../config/webhook.yaml"},
		LocalServingHost: "127.0.0.1",
	}
	env.ControlPlane.GetAPIServer().Configure().
		Set("bind-address", "127.0.0.1").
		Set("service-cluster-ip-range", "10.96.0.0/16,fd00:96::/112").
		Set("enable-admission-plugins", "OwnerReferencesPermissionEnforcement")
	return env.Start()
}

// connect sets admin, kubeconfig and asController.
func connect(config *rest.Config) error {
	var err error
	admin, err = client.New(config, client.Options{})
	if err != nil {
		return err
	}
	kubeconfig = filepath.Join(home, "kubeconfig")
	err = os.WriteFile(kubeconfig, env.KubeConfig, 0o600)
	if err != nil {
		return err
	}
	err = tool("", "kubectl apply -f ../config/rbac.yaml")
	if err != nil {
		return err
	}
	asController, err = env.AddUser(envtest.User{Name: "system:serviceaccount:noclobber:controller"}, config)
	return err
}

// tool runs a kubectl or helm command line on the test server. The line is split
// at spaces. If the command fails, its output is in the error.
func tool(stdin, line string) error {
	args := strings.Fields(line)
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Env = []string{"HOME=" + home, "KUBECONFIG=" + kubeconfig}
	cmd.Stdin = strings.NewReader(stdin)
	output, err := cmd.CombinedOutput()
	if err != nil {
		return fmt.Errorf("%s: %w\n%s", line, err, output)
	}
	return nil
}

// newNamespace creates a namespace, and returns an admin's client for it.
func newNamespace(t *testing.T, labels map[string]string) (name string, c client.Client) {
	t.Helper()
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "test-", Labels: labels}}
	testkit.OK(t, admin.Create(t.Context(), namespace))
	return namespace.Name, client.NewNamespacedClient(admin, namespace.Name)
}

// parse reads an object from YAML.
func parse[T any](t *testing.T, text string) *T {
	t.Helper()
	object := new(T)
	testkit.OK(t, yaml.UnmarshalStrict([]byte(text), object))
	return object
}

// eventually stops the test unless holds returns nil within a minute.
func eventually(t *testing.T, holds func() error) {
	t.Helper()
	var lastErr error
	condition := func(context.Context) (bool, error) {
		lastErr = holds()
		return lastErr == nil, nil
	}
	err := wait.PollUntilContextTimeout(t.Context(), 20*time.Millisecond, time.Minute, true, condition)
	if err != nil {
		t.Fatalf("%v: %v", err, lastErr)
	}
}

// refused stops the test unless err mentions phrase.
func refused(t *testing.T, err error, phrase string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), phrase) {
		t.Fatalf("want a refusal that mentions %q, got %v", phrase, err)
	}
}
