package nginx_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/noclobber/noclobber/internal/testkit"
	"github.com/noclobber/noclobber/nginx"
)

// A routerModel is a rollout whose user changes the Ingresses and the Router
// between calls. cluster.canaryReach judges each call.
type routerModel struct {
	rollout
	// earlier has a former version of each canary's annotations, for the user to apply again.
	earlier map[string]keys
}

func newRouterModel(testkit.Rand) *routerModel {
	m := &routerModel{earlier: map[string]keys{}}
	m.cluster = newCluster(stable("a"), stable("b"), stable("c"))
	m.router = nginx.Router{Stables: []string{"a", "b"}, Canary: canaryAt(0)}
	return m
}

func (m *routerModel) step(r testkit.Rand) error {
	switch r.Intn(12) {
	case 0:
		m.changeStable(r)
	case 1, 2:
		m.changeCanary(r)
	case 3, 4:
		m.changeRouter(r)
	case 5:
		m.changeNeighbours(r)
	case 6:
		return m.check(0, func(live []*Ingress) (nginx.Changes, error) { return m.router.Abort(live), nil }, m.judgeAbort)
	case 7:
		if r.OneIn(3) {
			return m.check(0, func(live []*Ingress) (nginx.Changes, error) { return m.router.Release(live), nil }, m.judgeRelease)
		}
	default:
		weight := testkit.Pick[int32](r, 0, 10, 30, 50, 50, 100)
		setWeight := func(live []*Ingress) (nginx.Changes, error) { return m.router.SetWeight(live, weight) }
		return m.check(weight, setWeight, func(changes nginx.Changes) error { return m.judgeWeight(weight, changes) })
	}
	return nil
}

func (m *routerModel) changeStable(r testkit.Rand) {
	name := testkit.Pick(r, stableNames...)
	ing := m.objects[name]
	if ing == nil || r.OneIn(3) {
		m.store(stable(name))
		return
	}
	path := &ing.Spec.Rules[0].HTTP.Paths[0]
	switch r.Intn(4) {
	case 0:
		path.Path = testkit.Pick(r, "/", "/moved")
	case 1:
		path.Backend.Service.Port = networkingv1.ServiceBackendPort{Name: "http"}
	case 2:
		path.Backend.Service.Name = "search"
	case 3:
		delete(m.objects, name)
	}
}

func (m *routerModel) changeCanary(r testkit.Rand) {
	name := "web-" + testkit.Pick(r, stableNames...) + "-canary"
	canary := m.objects[name]
	if canary == nil {
		return
	}
	// An Ingress that has lost both its owner and its canary keys is a person's
	// ordinary route to the canary Service, so the user takes only one of the two.
	if len(canary.OwnerReferences) == 0 || canary.OwnerReferences[0].UID != owner.UID {
		delete(m.objects, name)
		return
	}
	switch r.Intn(10) {
	case 0:
		m.annotate(name, recordKey, testkit.Pick(r, "{", `{"version":2}`))
	case 1:
		delete(canary.Annotations, recordKey)
	case 2:
		canary.Annotations, m.earlier[name] = m.earlier[name], canary.Annotations
	case 3:
		m.annotate(name, prefix+testkit.Pick(r, "canary-weight", "canary-by-cookie", "canary"), testkit.Pick(r, "70", "x"))
	case 4:
		m.annotate(name, "theirs", "kept")
		metav1.SetMetaDataLabel(&canary.ObjectMeta, "theirs", "kept")
	case 5:
		canary.Spec.Rules[0].HTTP.Paths[0].Path = "/edited"
	case 6:
		canary.Finalizers = []string{"example.com/hold"}
	case 7:
		m.remove(name)
	case 8:
		delete(m.objects, name) // The finalizers are done.
	case 9:
		otherOwner := owner
		otherOwner.UID = "uid-2"
		m.annotate(name, prefix+"canary", "true")
		canary.OwnerReferences = testkit.Pick(r, nil, []metav1.OwnerReference{otherOwner})
	}
}

func (m *routerModel) changeRouter(r testkit.Rand) {
	c := &m.router.Canary
	switch r.Intn(8) {
	case 0:
		m.router.Stables = testkit.Shuffled(r, "a", "a", "b", "c", "typo")[:r.Intn(4)]
	case 1, 2:
		c.Annotations = testkit.Pick(r,
			keys{"canary-by-header": previewHeader, "load-balance": "ewma"},
			keys{"canary-by-cookie": "a@b"},
			keys{"canary-weight": "70", "canary-weight-total": "200"},
			keys{"not a key": ""},
		)
	case 3:
		c.WeightTotal = testkit.Pick[int32](r, 10, 100, 1000, 1000)
	case 4:
		c.Labels = testkit.Pick(r, keys{"tier": "web"}, keys{"tier": "not a value"})
	case 5:
		c.Owner.UID = testkit.Pick(r, "", owner.UID)
	default:
		*c = canaryAt(0)
		m.router.Stables = []string{"a", "b"}
	}
}

func (m *routerModel) changeNeighbours(r testkit.Rand) {
	neighbour := testkit.Pick(r,
		ordinary("admin", "admin.test/ shop-stable:80"),
		ordinary("preview", "preview.test/ shop-next:80"),
		ordinary("rival", "a.test/shop-stable search:80"),
		handMade("manual", "c.test/shop-stable shop-next:80"),
		handMade("second", "b.test/shop-stable shop-old:80"),
	)
	if m.objects[neighbour.Name] == nil {
		m.store(neighbour)
	} else {
		delete(m.objects, neighbour.Name)
	}
}

// check makes a call, and requires what holds for every call and then what judge requires.
func (m *routerModel) check(weight int32, verb func([]*Ingress) (nginx.Changes, error), judge func(nginx.Changes) error) error {
	live := m.list()
	snapshot := newCluster(live...)
	changes, err := verb(live)
	if err != nil {
		if weight == 0 {
			return fmt.Errorf("a weight of 0 was refused: %w", err)
		}
		return testkit.Same(nginx.Changes{}, changes)
	}
	errs := []error{
		testkit.Same(snapshot.list(), newCluster(live...).list()),
		testkit.Disjoint(live, changes),
		m.judgeWrites(changes),
		m.write(changes),
		m.judgeFindings(changes),
		judge(changes),
	}
	// The repeat of a retreat is refused if the first call deleted the last canary whose weight could be read.
	repeat, _ := verb(m.list())
	errs = append(errs, testkit.Same(writes{}, writesOf(repeat)))
	return errors.Join(errs...)
}

// mayEdit is true for the owner's canaries, and for one that only lost its owner reference.
func (m *routerModel) mayEdit(ing *Ingress) bool {
	if !strings.HasSuffix(ing.Name, "-canary") {
		return false
	}
	if len(ing.OwnerReferences) == 0 {
		return true
	}
	// Without its UID, the owner cannot tell itself from an earlier one of the same name.
	return ing.OwnerReferences[0].UID == owner.UID || m.router.Canary.Owner.UID == ""
}

// judgeWrites requires that nothing of a person's or another owner's is lost.
func (m *routerModel) judgeWrites(changes nginx.Changes) error {
	for _, ing := range slices.Concat(changes.Update, changes.Delete) {
		if !m.mayEdit(m.objects[ing.Name]) {
			return fmt.Errorf("%s is not the owner's", ing.Name)
		}
	}
	for _, after := range changes.Update {
		before := m.objects[after.Name]
		if before.Annotations["theirs"] != after.Annotations["theirs"] || before.Labels["theirs"] != after.Labels["theirs"] {
			return fmt.Errorf("%s lost a person's key", after.Name)
		}
		record := before.Annotations[recordKey]
		isUnreadable := record == "{" || record == `{"version":2}`
		if isUnreadable && after.Annotations[recordKey] != record {
			return fmt.Errorf("%s lost a record that the library cannot read", after.Name)
		}
	}
	return nil
}

// judgeFindings requires Check's findings for each canary that the call wrote.
func (m *routerModel) judgeFindings(changes nginx.Changes) error {
	written := names(slices.Concat(changes.Create, changes.Update))
	for _, f := range nginx.Check(m.list(), "") {
		isWritten := slices.Contains(written, strings.TrimPrefix(f.Object, "Ingress store/"))
		// A message may name another of two new canaries, since the Router cannot know which will be the older.
		isReported := slices.ContainsFunc(changes.Findings, func(got nginx.Finding) bool {
			return got.Code == f.Code && got.Object == f.Object && got.Path == f.Path
		})
		if isWritten && !isReported {
			return fmt.Errorf("the Router left out %v", f)
		}
	}
	return nil
}

// hasExcuse reports whether an Ingress that the Router must not or cannot stop
// routes to the canary Service, and a not-applied finding names it.
func (m *routerModel) hasExcuse(changes nginx.Changes) bool {
	return slices.ContainsFunc(changes.Findings, func(f nginx.Finding) bool {
		ing := m.objects[strings.TrimPrefix(f.Object, "Ingress store/")]
		if f.Code != nginx.CodeNotApplied || ing == nil || servedPaths(ing)[0].service != "shop-next" {
			return false
		}
		isOwners := len(ing.OwnerReferences) > 0 && m.mayEdit(ing)
		return !isOwners || ing.DeletionTimestamp != nil
	})
}

func (m *routerModel) judgeAbort(changes nginx.Changes) error {
	got := m.canaryReach()
	if got == (reach{}) || m.hasExcuse(changes) {
		return nil
	}
	return fmt.Errorf("the canary still gets %+v; findings: %v", got, changes.Findings)
}

func (m *routerModel) judgeRelease(changes nginx.Changes) error {
	for _, ing := range m.list() {
		isOwners := len(ing.OwnerReferences) > 0 && ing.OwnerReferences[0].UID == owner.UID
		if isOwners && ing.DeletionTimestamp == nil {
			return fmt.Errorf("%s was not released", ing.Name)
		}
	}
	return m.judgeAbort(changes)
}

// judgeWeight requires the wanted share if there is no finding, and no traffic at weight 0 without not-applied.
func (m *routerModel) judgeWeight(weight int32, changes nginx.Changes) error {
	got := m.canaryReach().Share
	want := float64(weight) / float64(max(m.router.Canary.WeightTotal, 100))
	isApplied := !slices.Contains(codes(changes.Findings), nginx.CodeNotApplied)
	// A hand-made canary can give the canary Service more traffic on a path that is not the rollout's.
	isAlone := len(m.router.Stables) > 0 && m.objects["manual"] == nil
	mustMatch := (weight == 0 && isApplied) || (len(changes.Findings) == 0 && isAlone)
	if mustMatch && got != want {
		return fmt.Errorf("the canary gets %v, not %v; findings: %v", got, want, changes.Findings)
	}
	return nil
}

func TestRouterAndAUser(t *testing.T) {
	testkit.Stateful(t, 1000, newRouterModel, (*routerModel).step)
}
