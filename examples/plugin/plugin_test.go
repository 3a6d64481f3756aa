package main

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/argoproj/argo-rollouts/utils/plugin/types"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"
	"sigs.k8s.io/yaml"

	"github.com/noclobber/noclobber/internal/testkit"
)

// These tests need faults at moments that the suite in e2e cannot choose.

const sampleConfig = `{alb: {ingresses: [shop-public, shop-internal]}, nginx: {stableIngress: shop-nginx}}`

// newPlugin returns a plugin on a fake cluster with the sample's Ingresses.
// store reaches the same objects without the interceptors.
func newPlugin(t *testing.T, interceptors interceptor.Funcs) (p *plugin, store client.Client) {
	t.Helper()
	text, err := os.ReadFile("sample/ingresses.yaml")
	testkit.OK(t, err)
	builder := fake.NewClientBuilder()
	for document := range strings.SplitSeq(string(text), "---\n") {
		ingress := &networkingv1.Ingress{ObjectMeta: metav1.ObjectMeta{Namespace: "store"}}
		testkit.OK(t, yaml.UnmarshalStrict([]byte(document), ingress))
		builder.WithObjects(ingress)
	}
	base := builder.Build()
	intercepted := interceptor.NewClient(base, interceptors)
	c := &cluster{client: intercepted, dynamic: newDynamicClient(t)}
	return &plugin{cluster: c, events: newEvents(intercepted)}, base
}

// newDynamicClient returns a client of a cluster that has no Rollouts and no Gateway API.
func newDynamicClient(t *testing.T) dynamic.Interface {
	server := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(server.Close)
	return dynamic.NewForConfigOrDie(&rest.Config{Host: server.URL})
}

func annotationsOf(t *testing.T, store client.Client, name string) map[string]string {
	t.Helper()
	var ingress networkingv1.Ingress
	testkit.OK(t, store.Get(t.Context(), client.ObjectKey{Namespace: "store", Name: name}, &ingress))
	return ingress.Annotations
}

func nginxWeight(t *testing.T, store client.Client) string {
	t.Helper()
	return annotationsOf(t, store, "shop-shop-nginx-canary")["nginx.ingress.kubernetes.io/canary-weight"]
}

func countEvents(t *testing.T, store client.Client, reason string) int {
	t.Helper()
	var list corev1.EventList
	testkit.OK(t, store.List(t.Context(), &list))
	count := 0
	for _, event := range list.Items {
		if event.Reason == reason {
			count++
		}
	}
	return count
}

// syncWeight does what the controller does with a weight, and returns VerifyWeight's answer.
func syncWeight(t *testing.T, p *plugin, rollout *v1alpha1.Rollout, weight int32) types.RpcVerified {
	t.Helper()
	testkit.Equal(t, types.RpcError{}, p.SetWeight(rollout, weight, nil))
	rollout.Status.Canary.Weights = &v1alpha1.TrafficWeights{Canary: v1alpha1.WeightDestination{Weight: weight}}
	verified, err := p.VerifyWeight(rollout, weight, nil)
	testkit.Equal(t, types.RpcError{}, err)
	return verified
}

func TestConcurrentEditIsKept(t *testing.T) {
	edited := false
	editFirst := func(ctx context.Context, c client.WithWatch, object client.Object, options ...client.UpdateOption) error {
		isDryRun := len(options) > 0
		if !edited && !isDryRun {
			edited = true
			var stored networkingv1.Ingress
			testkit.OK(t, c.Get(ctx, client.ObjectKeyFromObject(object), &stored))
			stored.Annotations["team"] = "checkout"
			testkit.OK(t, c.Update(ctx, &stored))
		}
		return c.Update(ctx, object, options...)
	}
	p, store := newPlugin(t, interceptor.Funcs{Update: editFirst})

	testkit.Equal(t, types.Verified, syncWeight(t, p, newRollout(t, sampleConfig), 10))
	annotations := annotationsOf(t, store, "shop-public")
	testkit.Equal(t, "checkout", annotations["team"])
	testkit.Equal(t, true, strings.Contains(annotations["alb.ingress.kubernetes.io/actions.shop-stable"], `"weight": 90`))
}

func TestServicesThatCannotBeListed(t *testing.T) {
	failing := false
	list := func(ctx context.Context, c client.WithWatch, list client.ObjectList, options ...client.ListOption) error {
		_, isServices := list.(*corev1.ServiceList)
		if failing && isServices {
			return errors.New("out of order")
		}
		return c.List(ctx, list, options...)
	}
	p, store := newPlugin(t, interceptor.Funcs{List: list})
	rollout := newRollout(t, sampleConfig)
	syncWeight(t, p, rollout, 50)
	failing = true

	testkit.Equal(t, "cannot list Services: out of order", p.SetWeight(rollout, 80, nil).ErrorString)
	testkit.Equal(t, "50", nginxWeight(t, store))

	testkit.Equal(t, types.NotVerified, syncWeight(t, p, rollout, 20))
	testkit.Equal(t, "20", nginxWeight(t, store))
}

func TestMistypedFieldChangesNothingInAPause(t *testing.T) {
	p, store := newPlugin(t, interceptor.Funcs{})
	rollout := newRollout(t, `nginx: {stableIngress: shop-nginx, additionalIngressAnnotations: {load-balance: ewma}}`)
	syncWeight(t, p, rollout, 50)
	before := annotationsOf(t, store, "shop-shop-nginx-canary")

	mistyped := newRollout(t, `nginx: {stableIngress: shop-nginx, additionalAnnotations: {load-balance: ewma}}`)
	mistyped.Status = rollout.Status
	testkit.Equal(t, types.NotVerified, syncWeight(t, p, mistyped, 50))
	testkit.Equal(t, before, annotationsOf(t, store, "shop-shop-nginx-canary"))
}

func TestFindingIsShownAgainOnlyAfterItWasGone(t *testing.T) {
	p, store := newPlugin(t, interceptor.Funcs{})
	sound := newRollout(t, sampleConfig)
	mistyped := newRollout(t, `albs: {}`)

	for range 3 {
		testkit.Equal(t, types.NotVerified, syncWeight(t, p, mistyped, 0))
	}
	testkit.Equal(t, 1, countEvents(t, store, codeNotApplied))
	testkit.Equal(t, types.Verified, syncWeight(t, p, sound, 0))
	testkit.Equal(t, types.NotVerified, syncWeight(t, p, mistyped, 0))
	testkit.Equal(t, 2, countEvents(t, store, codeNotApplied))
}

func TestOtherControllersOwnerIsNeverGone(t *testing.T) {
	c := &cluster{dynamic: newDynamicClient(t)}
	testkit.Equal(t, true, c.rolloutIsGone(t.Context(), "store", "shop"))
	testkit.Equal(t, false, c.rolloutIsGone(t.Context(), "store", "configmap/shop"))
}
