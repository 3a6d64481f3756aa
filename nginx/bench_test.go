package nginx_test

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/noclobber/noclobber/internal/testkit"
	"github.com/noclobber/noclobber/nginx"
)

// settledPair returns the stable Ingress "shop" with so many rules, and its up-to-date canary.
func settledPair(t testing.TB, rules int, c nginx.Canary) (ing, canary *Ingress) {
	ing = stable("shop")
	for i := range rules - 1 {
		ing.Spec.Rules = append(ing.Spec.Rules, rule(fmt.Sprintf("shop-%d.example.org", i), "shop-stable"))
	}
	canary, err := nginx.Build(ing, c)
	testkit.OK(t, err)
	return ing, canary
}

// idlePlan returns a call of Plan that has nothing to change.
func idlePlan(t testing.TB, rules int, c nginx.Canary) func() {
	ing, canary := settledPair(t, rules, c)
	return func() {
		changes, err := nginx.Plan([]string{"shop"}, []*Ingress{ing, canary}, c)
		if err != nil || changes.Update != nil {
			t.Fatal(changes, err)
		}
	}
}

func TestAllocations(t *testing.T) {
	testkit.MaxAllocs(t, 30, idlePlan(t, 50, canaryAt(10)))
}

func BenchmarkPlan(b *testing.B) {
	testkit.Bench(b, "unchanged", idlePlan(b, 50, canaryAt(10)))

	withKeys := canaryAt(10)
	withKeys.Annotations = keys{"canary-by-header": "X-Preview", "load-balance": "ewma"}
	withKeys.Labels = keys{"tier": "web"}
	testkit.Bench(b, "unchanged-with-keys", idlePlan(b, 50, withKeys))

	_, canary := settledPair(b, 50, canaryAt(10))
	testkit.Bench(b, "baseline-marshal", func() { _, _ = json.Marshal(canary) })
}

func BenchmarkScale(b *testing.B) {
	for _, rules := range []int{50, 500, 5000} {
		testkit.Bench(b, fmt.Sprint("rules=", rules), idlePlan(b, rules, canaryAt(10)))
	}
}
