package nginx_test

import (
	"errors"
	"maps"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/noclobber/noclobber/annotations"
	"github.com/noclobber/noclobber/internal/testkit"
	"github.com/noclobber/noclobber/nginx"
)

// writes are the names of the Ingresses in a Changes.
type writes struct{ Create, Update, Delete []string }

func writesOf(changes nginx.Changes) writes {
	return writes{names(changes.Create), names(changes.Update), names(changes.Delete)}
}

func TestPlan(t *testing.T) {
	a := stable("a")
	b := stable("b")
	canaryA := builtByArgo(t, a, canaryAt(5))
	canaryB := builtByArgo(t, b, canaryAt(5))

	brokenB := stable("b")
	brokenB.Spec.Rules = nil
	ownedStable := stable("c")
	ownedStable.OwnerReferences = []metav1.OwnerReference{owner}
	elsewhere := stable("d")
	elsewhere.Namespace = "other"
	theirCanaryB := canaryB.DeepCopy()
	theirCanaryB.OwnerReferences[0].UID = "uid-2"
	leavingCanaryB := canaryB.DeepCopy()
	leavingCanaryB.DeletionTimestamp = &metav1.Time{}

	long1 := stable(strings.Repeat("x", 250) + "1")
	long2 := stable(strings.Repeat("x", 250) + "2")
	shortened := builtByArgo(t, long1, canaryAt(5))
	shortened.Name = "web-" + strings.Repeat("x", 242) + "-canary"

	tests := map[string]struct {
		stables      []string
		live         []*Ingress
		want         writes
		wantError    string
		wantNotOwned bool
	}{
		"several stables": {
			stables: []string{"a", "b"},
			live:    []*Ingress{a, nil, b, canaryA},
			want:    writes{Create: []string{"web-b-canary"}, Update: []string{"web-a-canary"}},
		},
		"orphans": {
			live: []*Ingress{canaryB, ownedStable, canaryA},
			want: writes{Delete: []string{"web-a-canary", "web-b-canary"}},
		},
		"another owner's orphan":            {live: []*Ingress{theirCanaryB}},
		"an orphan that is already deleted": {live: []*Ingress{leavingCanaryB}},
		"a missing stable": {
			stables:   []string{"b", "a"},
			live:      []*Ingress{a, canaryB},
			want:      writes{Create: []string{"web-a-canary"}},
			wantError: "Ingress store/b: stables: Not found",
		},
		"a broken stable": {
			stables:   []string{"b"},
			live:      []*Ingress{brokenB, canaryB},
			wantError: "no path routes",
		},
		"the canary's name is taken": {
			stables:      []string{"b"},
			live:         []*Ingress{b, theirCanaryB},
			wantError:    "does not own",
			wantNotOwned: true,
		},
		"a stable is named twice": {
			stables:   []string{"a", "a"},
			live:      []*Ingress{a},
			want:      writes{Create: []string{"web-a-canary"}},
			wantError: "once",
		},
		"a canary is named as a stable": {
			stables:   []string{"a", "web-a-canary"},
			live:      []*Ingress{a, canaryA},
			wantError: "collides",
		},
		"two namespaces": {
			live:      []*Ingress{canaryA, elsewhere},
			wantError: "owner's namespace",
		},
		"a name that argo-rollouts shortened": {
			stables: []string{long1.Name, long2.Name},
			live:    []*Ingress{long1, long2, shortened},
			want:    writes{Create: []string{nginx.Name("web", long2.Name)}, Update: []string{shortened.Name}},
		},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			got, err := nginx.Plan(test.stables, test.live, canaryAt(10))
			if test.wantError != "" {
				testkit.Refused(t, err, test.wantError)
			} else {
				testkit.OK(t, err)
			}
			testkit.Equal(t, test.wantNotOwned, errors.Is(err, annotations.ErrNotOwned))
			testkit.Equal(t, test.want, writesOf(got))
		})
	}
	t.Run("an owner without a UID", func(t *testing.T) {
		_, err := nginx.Plan(nil, []*Ingress{canaryA}, nginx.Canary{})
		testkit.Refused(t, err, "owner.uid")
	})
}

func TestAdoptedKeysGoWhenDropped(t *testing.T) {
	ing := stable("shop")
	withKey := canaryAt(10)
	withKey.Annotations = keys{"load-balance": "ewma"}
	adopted, err := nginx.Plan([]string{"shop"}, []*Ingress{ing, builtByArgo(t, ing, withKey)}, withKey)
	testkit.OK(t, err)

	dropped, err := nginx.Plan([]string{"shop"}, append(adopted.Update, ing), canaryAt(10))
	testkit.OK(t, err)
	testkit.Equal(t, []*Ingress{builtByArgo(t, ing, canaryAt(10))}, dropped.Update)
}

func TestKeysOfAFormerPrefixGo(t *testing.T) {
	ing := stable("shop")
	c := canaryAt(50)
	c.Annotations = keys{"canary-by-header": "X-A", "load-balance": "ewma"}
	old, err := nginx.Build(ing, c)
	testkit.OK(t, err)
	old.Annotations["team.io/canary"] = "true"

	c.Prefix = "example.com"
	c.Weight = 0
	want, err := nginx.Build(ing, c)
	testkit.OK(t, err)
	want.Annotations["team.io/canary"] = "true"

	got, err := nginx.Plan([]string{"shop"}, []*Ingress{ing, old}, c)
	testkit.OK(t, err)
	testkit.Equal(t, []*Ingress{want}, got.Update)
}

func TestPlanKeepsAnotherPrefixBesideItsOwn(t *testing.T) {
	theirs := keys{"team.io/canary": "true", "team.io/canary-weight": "30", "team.io/canary-by-cookie": "beta"}
	tests := map[string]func(*Ingress){
		"the canary has its own weight":  func(*Ingress) {},
		"the canary has lost its weight": func(canary *Ingress) { delete(canary.Annotations, prefix+"canary-weight") },
	}
	for name, change := range tests {
		t.Run(name, func(t *testing.T) {
			ing := stable("shop")
			canary := edited(builtByArgo(t, ing, canaryAt(5)), change)
			maps.Copy(canary.Annotations, theirs)
			want := builtByArgo(t, ing, canaryAt(10))
			maps.Copy(want.Annotations, theirs)

			got, err := nginx.Plan([]string{"shop"}, []*Ingress{ing, canary}, canaryAt(10))
			testkit.OK(t, err)
			testkit.Equal(t, []*Ingress{want}, got.Update)
		})
	}
}

type planInput struct {
	Live   []*Ingress
	Canary nginx.Canary
}

// genPlanInput returns stable Ingresses, most of them with a canary that is out of date.
func genPlanInput(r testkit.Rand) planInput {
	input := planInput{Canary: genCanary(r)}
	for _, name := range testkit.Shuffled(r, "a", "b", "c", "d")[r.Intn(2):] {
		canary := wantedCanary(genStable(r, name), genCanary(r))
		input.Live = append(input.Live, genStable(r, name), testkit.Pick(r, canary, canary, nil))
	}
	return input
}

func (p planInput) plan() (nginx.Changes, error) {
	return nginx.Plan([]string{"a", "b"}, p.Live, p.Canary)
}

func TestPlanProperties(t *testing.T) {
	testkit.Pure(t, genPlanInput, planInput.plan)
	testkit.Property(t, "shares no memory", genPlanInput, func(fresh func() planInput) error {
		input := fresh()
		changes, _ := input.plan() // Changes also come beside an error.
		return testkit.Disjoint(input, changes)
	})
	shared := genPlanInput(testkit.NewRand(1))
	testkit.Concurrently(t, func() nginx.Changes {
		changes, _ := shared.plan()
		return changes
	})
}
