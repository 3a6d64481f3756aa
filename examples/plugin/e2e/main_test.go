// Package e2e tests the plugin inside the stock Argo Rollouts controller, with
// a real kube-apiserver, kubectl and Traefik on 127.0.0.1. Run scripts/e2e-plugin.
//
// The servers are shared, and each test has a namespace of its own; see [shop].
package e2e

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/go-logr/logr"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"
)

const (
	// patience is how long any one condition may take. A passing test never waits it out.
	patience = 2 * time.Minute
	// suiteTimeout is shorter than the time-out in scripts/e2e-plugin.
	suiteTimeout = 20 * time.Minute
)

var (
	// scratch holds the suite's files: kubeconfigs, logs and the plugin.
	scratch string
	// admin may do anything. It knows the Rollout type, and takes unstructured objects.
	admin       client.Client
	adminConfig *rest.Config
)

func TestMain(m *testing.M) {
	// An interrupt, or the time-out of "go test", would end the suite and leave its servers running.
	ctx, stopSignals := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	ctx, cancel := context.WithTimeout(ctx, suiteTimeout)
	err := runSuite(ctx, m)
	cancel()
	stopSignals()
	if err != nil {
		log.Fatal(err)
	}
}

func runSuite(ctx context.Context, m *testing.M) (err error) {
	for _, variable := range []string{"KUBEBUILDER_ASSETS", "ROLLOUTS_CONTROLLER", "ROLLOUTS_MANIFESTS", "GATEWAY_API_CRDS", "TRAEFIK"} {
		if os.Getenv(variable) == "" {
			return fmt.Errorf("%s is not set; run scripts/e2e-plugin", variable)
		}
	}
	ctrllog.SetLogger(logr.Discard())
	scratch, err = os.MkdirTemp("", "noclobber-plugin")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)

	env, err := newAPIServer()
	if err != nil {
		return err
	}
	// Start can fail after the servers are up, so Stop runs in either case.
	defer func() { err = errors.Join(err, env.Stop()) }()
	adminConfig, err = env.Start()
	if err != nil {
		return err
	}
	err = connect(env)
	if err != nil {
		return err
	}

	err = startPods(ctx)
	if err != nil {
		return err
	}
	controller, err = startController(env)
	if err != nil {
		return err
	}
	defer controller.stop()
	traefik, err := startTraefik()
	if err != nil {
		return err
	}
	defer traefik.stop()

	exitCode := make(chan int, 1)
	go func() { exitCode <- m.Run() }()
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case code := <-exitCode:
		if code != 0 {
			log.Printf("The end of the controller's log:\n%s", controller.lastLines("", 20))
			log.Printf("The end of Traefik's log:\n%s", traefik.lastLines("", 20))
		}
		return checkNothingWasForbidden()
	}
}

func newAPIServer() (*envtest.Environment, error) {
	policy := filepath.Join(scratch, "audit-policy.yaml")
	err := os.WriteFile(policy, []byte(auditPolicy), 0o600)
	if err != nil {
		return nil, err
	}
	env := &envtest.Environment{
		UseExistingCluster:       ptr.To(false),
		ControlPlaneStartTimeout: patience,
		ControlPlaneStopTimeout:  patience,
		CRDDirectoryPaths:        []string{filepath.Join(os.Getenv("ROLLOUTS_MANIFESTS"), "crds"), os.Getenv("GATEWAY_API_CRDS")},
		ErrorIfCRDPathMissing:    true,
		CRDInstallOptions:        envtest.CRDInstallOptions{MaxTime: patience},
	}
	env.ControlPlane.GetAPIServer().Configure().
		Set("bind-address", "127.0.0.1").
		Set("service-cluster-ip-range", "10.96.0.0/16").
		Set("enable-admission-plugins", "OwnerReferencesPermissionEnforcement").
		Set("audit-policy-file", policy).
		Set("audit-log-path", auditLogPath())
	return env, nil
}

func connect(env *envtest.Environment) error {
	err := v1alpha1.AddToScheme(scheme.Scheme)
	if err != nil {
		return err
	}
	admin, err = client.New(adminConfig, client.Options{})
	if err != nil {
		return err
	}
	return os.WriteFile(adminKubeconfig(), env.KubeConfig, 0o600)
}

func adminKubeconfig() string { return filepath.Join(scratch, "admin.kubeconfig") }

// kubectl runs kubectl as the administrator. Its output is in the error.
func kubectl(stdin string, args ...string) error {
	program := filepath.Join(os.Getenv("KUBEBUILDER_ASSETS"), "kubectl")
	cmd := exec.Command(program, args...)
	cmd.Env = []string{"HOME=" + scratch, "KUBECONFIG=" + adminKubeconfig()}
	cmd.Stdin = strings.NewReader(stdin)
	output, err := cmd.CombinedOutput()
	if err != nil {
		return fmt.Errorf("kubectl %s: %w\n%s", strings.Join(args, " "), err, output)
	}
	return nil
}

// kubectlApply skips kubectl's own validation, which downloads large schemas.
func kubectlApply(manifests string, args ...string) error {
	return kubectl(manifests, slices.Concat([]string{"apply", "--validate=false", "--filename=-"}, args)...)
}

// poll calls holds until it returns nil. If patience runs out, it returns the last error.
func poll(holds func() error) error {
	deadline := time.Now().Add(patience)
	for {
		err := holds()
		if err == nil || time.Now().After(deadline) {
			return err
		}
		time.Sleep(100 * time.Millisecond)
	}
}

// eventually stops the test unless holds returns nil in time.
func eventually(t *testing.T, holds func() error) {
	t.Helper()
	err := poll(holds)
	if err != nil {
		t.Fatalf("still, after %v: %v", patience, err)
	}
}
