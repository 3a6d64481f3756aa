package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// requestTimeout keeps one request that hangs from holding up the other writes of an abort.
const requestTimeout = 30 * time.Second

var rolloutKind = v1alpha1.SchemeGroupVersion.WithKind("Rollout")

// cluster reads from the API server on every call. It has no cache, because a
// cache could lack the writes that an earlier call of the same sync made.
type cluster struct {
	client  client.Client
	dynamic dynamic.Interface
}

// connect uses KUBECONFIG or, in a pod, the pod's service account.
func connect() (*cluster, error) {
	loader := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(clientcmd.NewDefaultClientConfigLoadingRules(), nil)
	restConfig, err := loader.ClientConfig()
	if err != nil {
		return nil, err
	}
	restConfig.UserAgent = pluginName
	restConfig.Timeout = requestTimeout
	// The controller's workers already bound the requests, and an abort must not wait in a queue.
	restConfig.QPS = -1

	typedClient, err := client.New(restConfig, client.Options{})
	if err != nil {
		return nil, err
	}
	dynamicClient, err := dynamic.NewForConfig(restConfig)
	if err != nil {
		return nil, err
	}
	return &cluster{client: typedClient, dynamic: dynamicClient}, nil
}

func (c *cluster) services(ctx context.Context, namespace string) ([]*corev1.Service, error) {
	var list corev1.ServiceList
	err := c.client.List(ctx, &list, client.InNamespace(namespace))
	if err != nil {
		return nil, fmt.Errorf("cannot list Services: %w", err)
	}
	return pointers(list.Items), nil
}

func (c *cluster) ingresses(ctx context.Context, namespace string) ([]*networkingv1.Ingress, error) {
	var list networkingv1.IngressList
	err := c.client.List(ctx, &list, client.InNamespace(namespace))
	if err != nil {
		return nil, fmt.Errorf("cannot list Ingresses: %w", err)
	}
	return pointers(list.Items), nil
}

// routeVersions has the versions of each kind of route, the preferred one first.
var routeVersions = []struct {
	resource string
	versions []string
}{
	{"httproutes", []string{"v1"}},
	{"grpcroutes", []string{"v1", "v1alpha2"}},
	{"tcproutes", []string{"v1", "v1alpha2"}},
	{"tlsroutes", []string{"v1", "v1alpha2"}},
}

// routes lists the Gateway API routes of each kind that the cluster has. Beside
// an error, it returns those of the kinds that it could read.
func (c *cluster) routes(ctx context.Context, namespace string) ([]*unstructured.Unstructured, error) {
	var routes []*unstructured.Unstructured
	var errs []error
	for _, kind := range routeVersions {
		for _, version := range kind.versions {
			resource := schema.GroupVersionResource{Group: "gateway.networking.k8s.io", Version: version, Resource: kind.resource}
			list, err := c.dynamic.Resource(resource).Namespace(namespace).List(ctx, metav1.ListOptions{})
			if apierrors.IsNotFound(err) {
				continue
			}
			if err != nil {
				errs = append(errs, fmt.Errorf("cannot list %s: %w", kind.resource, err))
			} else {
				routes = append(routes, pointers(list.Items)...)
			}
			break
		}
	}
	return routes, errors.Join(errs...)
}

func pointers[T any](items []T) []*T {
	result := make([]*T, len(items))
	for i := range items {
		result[i] = &items[i]
	}
	return result
}

// rolloutIsGone asks the API server, which also knows the Rollouts of other
// controller instances. A name that no Rollout can have, such as kind/name,
// belongs to some other controller, and is never gone.
func (c *cluster) rolloutIsGone(ctx context.Context, namespace, name string) bool {
	if len(validation.IsDNS1123Subdomain(name)) > 0 {
		return false
	}
	_, err := c.dynamic.Resource(v1alpha1.RolloutGVR).Namespace(namespace).Get(ctx, name, metav1.GetOptions{})
	return apierrors.IsNotFound(err)
}

// sendAll tries every write, and returns the errors of those that failed.
func sendAll(ctx context.Context, writer client.Writer, writes []write) []error {
	var errs []error
	for _, w := range writes {
		err := w.send(ctx, writer)
		if err != nil {
			errs = append(errs, fmt.Errorf("cannot %s %q: %w", w.verb, w.object.GetName(), err))
		}
	}
	return errs
}

func (w write) send(ctx context.Context, writer client.Writer) error {
	// The client stores the server's answer in the object, and a dry run must leave no trace.
	object := w.object.DeepCopyObject().(client.Object)
	switch w.verb {
	case createVerb:
		return writer.Create(ctx, object)
	case updateVerb:
		return writer.Update(ctx, object)
	default:
		uid := object.GetUID()
		return writer.Delete(ctx, object, client.Preconditions{UID: &uid})
	}
}
