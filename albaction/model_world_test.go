package albaction_test

// This file sets up the model's namespace: two Ingresses, two rollouts that
// share them, and their Services.

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/noclobber/noclobber/albaction"
	"github.com/noclobber/noclobber/internal/testkit"
)

const (
	// modelRival is an owner that takes the actions of the rollouts when they are free.
	modelRival = "rival"
	// modelVM is the user's own target group.
	modelVM = "arn:vm"
)

var (
	modelIngresses = []string{"public", "private"}
	modelHosts     = []string{"a.example.com", "b.example.com"}
	modelPaths     = []string{"/", "/api", "/cart", "/moved"}
	modelRequests  = allModelRequests()
)

func allModelRequests() []lbRequest {
	headerSets := [][]string{nil, {"X-Preview"}, {"X-Beta"}, {"X-Preview", "X-Beta", "X-Team"}}
	var requests []lbRequest
	for _, host := range modelHosts {
		for _, path := range modelPaths {
			for _, headers := range headerSets {
				requests = append(requests,
					lbRequest{Host: host, Path: path, Headers: headers, Source: "192.0.2.1"},
					lbRequest{Host: host, Path: path, Headers: headers, Source: "203.0.113.1"})
			}
		}
	}
	return requests
}

// A modelRollout is what a controller knows of one Rollout.
type modelRollout struct {
	name       string
	argoRecord bool
	// allActions are the actions that it may name. The first is named after its root Service.
	allActions         []string
	actions, ingresses []string
	// routes are the names of its header routes. Each has the base of the same index in allActions.
	routes []string

	// Ping-pong swaps stable and canary.
	stable, canary, trial string
	port                  int32 // 0 leaves the port out
	total                 int32
}

func newModelRollout(r testkit.Rand, name string, actions ...string) *modelRollout {
	return &modelRollout{
		name:       name,
		argoRecord: r.OneIn(3),
		allActions: actions,
		actions:    actions,
		ingresses:  modelIngresses,
		routes:     []string{name + "-preview", name + "-beta"}[:len(actions)],
		stable:     name + "-ping",
		canary:     name + "-pong",
		trial:      name + "-trial",
		port:       testkit.Pick[int32](r, 0, 80),
		total:      testkit.Pick[int32](r, 100, 100, 100, 500),
	}
}

func (ro *modelRollout) baseOf(route string) string {
	return ro.allActions[slices.Index(ro.routes, route)]
}

func (ro *modelRollout) headerOf(route string) string {
	return []string{"X-Preview", "X-Beta"}[slices.Index(ro.routes, route)]
}

func (ro *modelRollout) split(canaryWeight int32) albaction.Split {
	return albaction.Split{
		Actions: ro.actions,
		Stable:  at(ro.stable, ro.port, 0),
		Others:  []Target{at(ro.canary, ro.port, canaryWeight)},
		Total:   ro.total,
	}
}

type modelWorld struct {
	live     []*Ingress
	services []*corev1.Service
	rollouts []*modelRollout
	// manifests are what is in Git. backups are earlier states of the live objects.
	manifests, backups map[string]*Ingress
	rivalIsGone        bool

	// userOdds is how many of ten steps are the user's.
	userOdds int
	history  []string
	// reached counts the kinds of state that the judge has seen, over all worlds.
	reached map[string]int
}

func newModelWorld(r testkit.Rand, reached map[string]int) *modelWorld {
	w := &modelWorld{
		rollouts:  []*modelRollout{newModelRollout(r, "shop", "shop-root", "shop-api"), newModelRollout(r, "cart", "cart-root")},
		manifests: map[string]*Ingress{},
		backups:   map[string]*Ingress{},
		userOdds:  testkit.Pick(r, 1, 3, 5),
		reached:   reached,
	}
	for _, ro := range w.rollouts {
		w.addServices(r, ro)
	}
	for _, name := range modelIngresses {
		manifest := w.newManifest(r, name)
		w.manifests[name] = manifest
		w.backups[name] = manifest
		ing := manifest.DeepCopy()
		if r.OneIn(4) {
			leaveAsArgoDoes(r, ing, w.rollouts[0])
		}
		w.live = append(w.live, ing)
	}
	return w
}

func (w *modelWorld) addServices(r testkit.Rand, ro *modelRollout) {
	var withLogin []string
	if r.OneIn(4) {
		withLogin = testkit.Pick(r, []string{ro.stable}, []string{ro.stable, ro.canary}, []string{ro.allActions[0]})
	}
	for _, name := range []string{ro.allActions[0], ro.stable, ro.canary, ro.trial} {
		service := &corev1.Service{ObjectMeta: metav1.ObjectMeta{Namespace: "store", Name: name}}
		service.Spec.Ports = []corev1.ServicePort{{Name: "http", Port: 80}, {Name: "alt", Port: 8080}}
		if slices.Contains(withLogin, name) {
			service.Annotations = map[string]string{alb + "auth-type": "cognito"}
		}
		w.services = append(w.services, service)
	}
}

func (w *modelWorld) newManifest(r testkit.Rand, name string) *Ingress {
	ing := &Ingress{ObjectMeta: metav1.ObjectMeta{Namespace: "store", Name: name, ResourceVersion: "7"}}
	ing.Annotations = map[string]string{"team": "web", alb + "actions.moved": redirect}
	ing.Spec.Rules = []networkingv1.IngressRule{
		rule(modelHosts[0], "/", "shop-root", "/api", "shop-api", "/cart", "cart-root"),
		rule(modelHosts[1], "/api", "shop-root", "/", "moved"),
	}
	for _, ro := range w.rollouts {
		for _, action := range ro.allActions {
			ing.Annotations[alb+"actions."+action] = firstActionText(r, ro, action)
			if r.OneIn(3) {
				ing.Annotations[alb+"conditions."+action] = sourceIP
			}
			if r.OneIn(4) {
				writeTransforms(r, ing, action)
			}
		}
	}
	return ing
}

func lbService(name string, weight int) lbGroup {
	return lbGroup{Service: name, Port: ptr.To(intstr.FromInt32(80)), Weight: &weight}
}

func lbForward(groups ...lbGroup) lbAction {
	action := lbAction{Type: "forward"}
	action.ForwardConfig.Groups = groups
	return action
}

// firstActionText is an action as the user has it in Git.
func firstActionText(r testkit.Rand, ro *modelRollout, name string) string {
	unweighted := lbService(ro.stable, 0)
	unweighted.Weight = nil
	starts := []lbAction{
		lbForward(unweighted),
		lbForward(lbService(ro.stable, 1)),
		lbForward(lbService(ro.stable, 100)),
		lbForward(lbService(ro.canary, 0), lbService(ro.stable, 100)),
		lbForward(lbService(ro.stable, 30), lbService(ro.canary, 30)),
		lbForward(lbService(ro.stable, int(ro.total)), lbGroup{ARN: modelVM, Weight: ptr.To(20)}),
	}
	if name == ro.allActions[0] {
		starts = append(starts, lbForward(lbService(name, 100)), lbForward(lbService(name, 1)))
	}
	if r.OneIn(8) {
		starts = []lbAction{lbForward(lbService(ro.stable, 1), lbGroup{ARN: modelVM, Weight: ptr.To(1)})}
	}
	action := testkit.Pick(r, starts...)
	if r.OneIn(3) {
		action.ForwardConfig.Stickiness = &lbStickiness{Enabled: true, DurationSeconds: 300}
	}
	return handWritten(r, name, action)
}

// handMark is text that the user puts into the annotation <kind>.<name>, and
// that must stay there. A copy of it in another annotation is not the user's.
func handMark(kind, name string) string { return "by-hand-in-" + kind + "." + name }

func handWritten(r testkit.Rand, name string, action lbAction) string {
	action.Note = handMark("actions", name)
	text, _ := json.MarshalIndent(action, "", testkit.Pick(r, " ", "\t"))
	if r.OneIn(2) {
		return strings.Join(strings.Fields(string(text)), "")
	}
	return string(text)
}

func writeTransforms(r testkit.Rand, ing *Ingress, name string) {
	const format = `[{"type":"url-rewrite","urlRewriteConfig":{"rewrites":[{"regex":"^/v%d","replace":"/%s"}]}}]`
	ing.Annotations[alb+"transforms."+name] = fmt.Sprintf(format, r.Intn(100), handMark("transforms", name))
}

// leaveAsArgoDoes puts the Ingress in the middle of a rollout by stock argo-rollouts.
func leaveAsArgoDoes(r testkit.Rand, ing *Ingress, ro *modelRollout) {
	keys := []string{alb + "actions." + ro.allActions[0]}
	groups := fmt.Sprintf("%s:80:10 %s:80:5 %s:80:85", ro.canary, ro.trial, ro.stable)
	ing.Annotations[keys[0]] = argoForm(groups)
	if r.OneIn(2) {
		name := ro.routes[0]
		keys = append(keys, alb+"actions."+name, alb+"conditions."+name)
		ing.Annotations[keys[1]] = argoForm(ro.canary + ":80:100")
		ing.Annotations[keys[2]] = `[{"field":"http-header","httpHeaderConfig":{"httpHeaderName":"X-Preview","values":["on"]}}]`
		everything := networkingv1.HTTPIngressPath{
			Path:     "/*",
			PathType: ptr.To(networkingv1.PathTypeImplementationSpecific),
			Backend:  *backend(name),
		}
		for _, hostRule := range ing.Spec.Rules {
			hostRule.HTTP.Paths = slices.Insert(hostRule.HTTP.Paths, 0, *everything.DeepCopy())
		}
	}
	record, _ := json.Marshal(map[string][]string{ro.name: keys})
	ing.Annotations[argoKey] = string(record)
}

func (w *modelWorld) router(ro *modelRollout) albaction.Router {
	return albaction.Router{
		Owner:        albaction.Owner{Name: ro.name, ArgoRecord: ro.argoRecord},
		Ingresses:    ro.ingresses,
		HeaderRoutes: ro.routes,
		Gone:         func(owner string) bool { return owner == modelRival && w.rivalIsGone },
		Services:     w.services,
	}
}

func (w *modelWorld) log(format string, args ...any) {
	w.history = append(w.history, fmt.Sprintf(format, args...))
}

func ingressNamed(list []*Ingress, name string) *Ingress {
	for _, ing := range list {
		if ing.Name == name {
			return ing
		}
	}
	return nil
}

// afterWrites returns the list with the updated Ingresses in place of the old ones.
func afterWrites(list []*Ingress, updates ...*Ingress) []*Ingress {
	result := slices.Clone(list)
	for i, ing := range result {
		updated := ingressNamed(updates, ing.Name)
		if updated != nil {
			result[i] = updated
		}
	}
	return result
}
