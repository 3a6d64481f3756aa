package router_test

import (
	"fmt"
	"testing"

	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/noclobber/noclobber/albaction/internal/draft"
	"github.com/noclobber/noclobber/albaction/internal/forward"
	"github.com/noclobber/noclobber/albaction/internal/router"
	"github.com/noclobber/noclobber/albaction/internal/weights"
	"github.com/noclobber/noclobber/internal/testkit"
)

// The tests of package albaction cover the Router's rules through its public
// API. These cover what this package decides alone: the direction of a call.

const actionKey = "alb.ingress.kubernetes.io/actions.stable"

func ExampleRouter_Abort() {
	r := router.Router{Owner: draft.Owner{Name: "shop"}, Ingresses: []string{"deleted"}}
	request := &router.Request{Actions: []string{"stable"}, Split: weights.Split{Stable: forward.Backend{Service: "stable"}, Total: 100}}
	for _, finding := range r.Abort(nil, request).Findings {
		fmt.Println(finding.Object, finding.Code)
	}
	// Output: Ingress deleted not-applied
}

func ingressAt(name string, weight int32) *networkingv1.Ingress {
	action := fmt.Sprintf(`{"type":"forward","forwardConfig":{"targetGroups":[`+
		`{"serviceName":"stable","servicePort":80,"weight":%d},{"serviceName":"canary","servicePort":80,"weight":%d}]}}`, 100-weight, weight)
	ing := &networkingv1.Ingress{ObjectMeta: metav1.ObjectMeta{Name: name, Annotations: map[string]string{actionKey: action}}}
	ing.Spec.DefaultBackend = &networkingv1.IngressBackend{
		Service: &networkingv1.IngressServiceBackend{Name: "stable", Port: networkingv1.ServiceBackendPort{Name: "use-annotation"}},
	}
	return ing
}

// isRetreat reports whether a call goes through although one named Ingress is missing.
func isRetreat(wanted int32, present ...int32) bool {
	r := router.Router{Owner: draft.Owner{Name: "shop"}, Ingresses: []string{"missing"}}
	var live []*networkingv1.Ingress
	for i, weight := range present {
		live = append(live, ingressAt(fmt.Sprint("web-", i), weight))
		r.Ingresses = append(r.Ingresses, live[i].Name)
	}
	canary := forward.Target{Backend: forward.Backend{Service: "canary"}, Weight: wanted}
	split := weights.Split{Stable: forward.Backend{Service: "stable"}, Others: []forward.Target{canary}, Total: 100}
	_, err := r.SetWeights(live, &router.Request{Actions: []string{"stable"}, Split: split})
	return err == nil
}

func TestDirection(t *testing.T) {
	for name, c := range map[string]struct {
		wanted      int32
		present     []int32
		wantRetreat bool
	}{
		"weight 0 and nothing to read": {wanted: 0, wantRetreat: true},
		"a weight and nothing to read": {wanted: 10},
		"a pause":                      {wanted: 50, present: []int32{50, 50}, wantRetreat: true},
		"one of two rises":             {wanted: 50, present: []int32{60, 40}},
		"a cutover that is in place":   {wanted: 100, present: []int32{100}},
	} {
		t.Run(name, func(t *testing.T) {
			testkit.Equal(t, c.wantRetreat, isRetreat(c.wanted, c.present...))
		})
	}
}

func TestACallIsARetreatUnlessAWeightRises(t *testing.T) {
	type step struct{ Wanted, First, Second int32 }
	generate := func(r testkit.Rand) step { return step{r.Int31n(100), r.Int31n(101), r.Int31n(101)} }
	testkit.Property(t, "generated", generate, func(fresh func() step) error {
		s := fresh()
		return testkit.Same(s.Wanted <= min(s.First, s.Second), isRetreat(s.Wanted, s.First, s.Second))
	})
}
