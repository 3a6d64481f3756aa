package e2e

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
)

const (
	pluginName          = "noclobber/router"
	controllerNamespace = "argo-rollouts"
	controllerUser      = "system:serviceaccount:argo-rollouts:argo-rollouts"
)

// controller is the stock Argo Rollouts controller.
var controller *process

// startController builds the plugin and starts the controller with it.
func startController(env *envtest.Environment) (*process, error) {
	pluginPath := filepath.Join(scratch, "noclobber-router")
	output, err := exec.Command("go", "build", "-o", pluginPath, "..").CombinedOutput()
	if err != nil {
		return nil, fmt.Errorf("building the plugin: %w\n%s", err, output)
	}
	err = install(pluginPath)
	if err != nil {
		return nil, err
	}
	kubeconfigPath, err := writeControllerKubeconfig(env)
	if err != nil {
		return nil, err
	}

	// With these settings the controller listens on no port and never looks for AWS.
	variables := []string{"POD_NAMESPACE=" + controllerNamespace, "KUBECONFIG=" + kubeconfigPath, "AWS_EC2_METADATA_DISABLED=true"}
	return startProcess(os.Getenv("ROLLOUTS_CONTROLLER"), variables, "--leader-elect=false", "--metricsPort=-1", "--healthzPort=-1")
}

// install gives the controller Argo Rollouts' own role and the files in ../config, and no other permission.
func install(pluginPath string) error {
	stock := os.Getenv("ROLLOUTS_MANIFESTS")
	documents := []string{"{apiVersion: v1, kind: Namespace, metadata: {name: " + controllerNamespace + "}}"}
	for _, path := range []string{
		filepath.Join(stock, "role/argo-rollouts-clusterrole.yaml"),
		filepath.Join(stock, "cluster-install/argo-rollouts-clusterrolebinding.yaml"),
		"../config/rbac.yaml",
		"../config/configmap.yaml",
	} {
		text, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		documents = append(documents, strings.ReplaceAll(string(text), "/plugins/noclobber-router", pluginPath))
	}
	return kubectlApply("---\n" + strings.Join(documents, "\n---\n"))
}

func writeControllerKubeconfig(env *envtest.Environment) (path string, err error) {
	user, err := env.AddUser(envtest.User{Name: controllerUser}, adminConfig)
	if err != nil {
		return "", err
	}
	kubeconfig, err := user.KubeConfig()
	if err != nil {
		return "", err
	}
	path = filepath.Join(scratch, "controller.kubeconfig")
	return path, os.WriteFile(path, kubeconfig, 0o600)
}

// startPods stands in for the ReplicaSet controller and the kubelet: it
// reports each ReplicaSet's pods as available as soon as they are wanted.
func startPods(ctx context.Context) error {
	clientset, err := kubernetes.NewForConfig(adminConfig)
	if err != nil {
		return err
	}
	report := func(object any) {
		replicaSet := object.(*appsv1.ReplicaSet).DeepCopy()
		if replicaSet.Status.ObservedGeneration == replicaSet.Generation {
			return
		}
		wanted := *replicaSet.Spec.Replicas
		replicaSet.Status = appsv1.ReplicaSetStatus{
			ObservedGeneration:   replicaSet.Generation,
			Replicas:             wanted,
			FullyLabeledReplicas: wanted,
			ReadyReplicas:        wanted,
			AvailableReplicas:    wanted,
		}
		// The informer's resync repeats a write that fails.
		_, _ = clientset.AppsV1().ReplicaSets(replicaSet.Namespace).UpdateStatus(ctx, replicaSet, metav1.UpdateOptions{})
	}
	factory := informers.NewSharedInformerFactory(clientset, time.Second)
	_, err = factory.Apps().V1().ReplicaSets().Informer().AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc:    report,
		UpdateFunc: func(_, object any) { report(object) },
	})
	factory.Start(ctx.Done())
	return err
}
