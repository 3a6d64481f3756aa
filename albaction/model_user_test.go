package albaction_test

// This file holds what the model's user does to the live Ingresses.

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/noclobber/noclobber/internal/testkit"
)

// A modelUser edits one Ingress, in and around one action and its header route.
type modelUser struct {
	testkit.Rand
	rollout          *modelRollout
	ing              *Ingress
	manifest, backup *Ingress
	action, route    string
}

var modelUserEdits = []struct {
	name string
	edit func(*modelUser)
}{
	{"changes a port", (*modelUser).changePort},
	{"weighs a group of their own", (*modelUser).weighOwnGroup},
	{"adds a path", (*modelUser).addPath},
	{"moves or removes the paths", (*modelUser).movePaths},
	{"changes the conditions", (*modelUser).changeConditions},
	{"changes the transforms", func(u *modelUser) { writeTransforms(u.Rand, u.ing, u.action) }},
	{"replaces the action", (*modelUser).replaceAction},
	{"writes transforms for the route", func(u *modelUser) { writeTransforms(u.Rand, u.ing, u.route) }},
	{"appends a condition to the route", (*modelUser).appendRouteCondition},
	{"replaces the route's action", (*modelUser).replaceRouteAction},
	{"deletes a part of the route", (*modelUser).deleteRoutePart},
	{"damages a record", (*modelUser).damageRecord},
	{"deletes the records", (*modelUser).deleteRecords},
	{"resets the annotations", func(u *modelUser) { u.ing.Annotations = maps.Clone(u.manifest.Annotations) }},
	{"applies the manifest", (*modelUser).applyManifest},
	{"replaces the object with the manifest", func(u *modelUser) { u.manifest.DeepCopyInto(u.ing) }},
	{"restores a backup", func(u *modelUser) { u.backup.DeepCopyInto(u.ing) }},
	{"restores the record from a backup", (*modelUser).restoreRecord},
}

func (w *modelWorld) userStep(r testkit.Rand, ro *modelRollout) {
	name := testkit.Pick(r, modelIngresses...)
	ing := ingressNamed(w.live, name)
	if ing == nil {
		w.log("the user creates %s again", name)
		w.live = append(slices.Clone(w.live), w.manifests[name].DeepCopy())
		return
	}
	if r.OneIn(25) {
		w.log("the user deletes %s", name)
		w.live = slices.DeleteFunc(slices.Clone(w.live), func(other *Ingress) bool { return other == ing })
		return
	}

	user := modelUser{Rand: r, rollout: ro, ing: ing.DeepCopy(), manifest: w.manifests[name], backup: w.backups[name]}
	user.route = testkit.Pick(r, ro.routes...)
	user.action = ro.baseOf(user.route)
	chosen := testkit.Pick(r, modelUserEdits...)
	w.log("the user %s (%s, %s)", chosen.name, name, user.action)
	chosen.edit(&user)
	w.live = afterWrites(w.live, user.ing)
	if r.OneIn(2) {
		w.backups[name] = ing
	}
}

func (u *modelUser) write(name string, action lbAction) {
	u.ing.Annotations[alb+"actions."+name] = handWritten(u.Rand, name, action)
}

// changePort moves all Services of the action to another port, or only the first.
func (u *modelUser) changePort() {
	action := lbReadAction(u.ing, u.action)
	if !action.forwards() {
		return
	}
	port := testkit.Pick(u.Rand, intstr.FromInt32(8080), intstr.FromString("http"), intstr.FromString("80"))
	groups := action.groups()
	if u.OneIn(3) {
		groups = groups[:1]
	}
	for i := range groups {
		if groups[i].Service != "" {
			groups[i].Port = &port
		}
	}
	u.write(u.action, action)
}

func (u *modelUser) weighOwnGroup() {
	action := lbReadAction(u.ing, u.action)
	if !action.forwards() {
		return
	}
	groups := slices.DeleteFunc(action.groups(), func(g lbGroup) bool { return g.ARN == modelVM })
	for i := range groups {
		groups[i].Weight = ptr.To(groups[i].weight())
	}
	groups = append(groups, lbGroup{ARN: modelVM, Weight: ptr.To(testkit.Pick(u.Rand, 1, 50, 300))})
	action.ForwardConfig.Groups = groups
	u.write(u.action, action)
}

func (u *modelUser) addPath() {
	path := networkingv1.HTTPIngressPath{
		Path:     testkit.Pick(u.Rand, modelPaths...),
		PathType: ptr.To(testkit.Pick(u.Rand, networkingv1.PathTypeExact, networkingv1.PathTypePrefix)),
		Backend:  *backend(testkit.Pick(u.Rand, u.action, "moved")),
	}
	hostRule := &u.ing.Spec.Rules[u.Intn(len(u.ing.Spec.Rules))]
	if hostRule.HTTP == nil {
		hostRule.HTTP = &networkingv1.HTTPIngressRuleValue{}
	}
	hostRule.HTTP.Paths = slices.Insert(hostRule.HTTP.Paths, u.Intn(len(hostRule.HTTP.Paths)+1), path)
}

func (u *modelUser) movePaths() {
	removes := u.OneIn(2)
	isActions := func(path networkingv1.HTTPIngressPath) bool { return path.Backend.Service.Name == u.action }
	for i := range u.ing.Spec.Rules {
		http := u.ing.Spec.Rules[i].HTTP
		if http == nil {
			continue
		}
		if removes {
			http.Paths = slices.DeleteFunc(http.Paths, isActions)
		}
		for j := range http.Paths {
			if isActions(http.Paths[j]) {
				http.Paths[j].Path = "/moved"
			}
		}
		if len(http.Paths) == 0 {
			u.ing.Spec.Rules[i].HTTP = nil
		}
	}
}

func (u *modelUser) changeConditions() {
	key := alb + "conditions." + u.action
	if u.OneIn(3) {
		delete(u.ing.Annotations, key)
		return
	}
	u.ing.Annotations[key] = testkit.Pick(u.Rand, sourceIP, strings.Replace(sourceIP, "192.0.2", "203.0.113", 1), sourceIP[:20])
}

func (u *modelUser) replaceAction() {
	key := alb + "actions." + u.action
	text := u.ing.Annotations[key]
	switch u.Intn(5) {
	case 0:
		delete(u.ing.Annotations, key)
	case 1:
		u.ing.Annotations[key] = "{}"
	case 2:
		u.ing.Annotations[key] = `{"type":"fixed-response","fixedResponseConfig":{"statusCode":"503"}}`
	case 3:
		u.write(u.action, lbForward(lbGroup{ARN: modelVM}))
	default:
		u.ing.Annotations[key] = text + "}"
	}
}

func (u *modelUser) appendRouteCondition() {
	key := alb + "conditions." + u.route
	text := u.ing.Annotations[key]
	mark := handMark("conditions", u.route)
	if text == "" || strings.Contains(text, mark) {
		return
	}
	condition := `{"field":"http-header","httpHeaderConfig":{"httpHeaderName":"X-Team","values":["on"]},"note":"` + mark + `"}`
	u.ing.Annotations[key] = strings.TrimSuffix(text, "]") + "," + condition + "]"
}

func (u *modelUser) replaceRouteAction() {
	switch u.Intn(3) {
	case 0:
		u.ing.Annotations[alb+"actions."+u.route] = redirect
	case 1:
		u.write(u.route, lbForward(lbGroup{ARN: modelVM}))
	default:
		u.write(u.route, lbForward(lbService(u.rollout.canary, 1), lbGroup{ARN: modelVM, Weight: ptr.To(1)}))
	}
}

func (u *modelUser) deleteRoutePart() {
	delete(u.ing.Annotations, alb+testkit.Pick(u.Rand, "actions.", "conditions.")+u.route)
}

func (u *modelUser) damageRecord() {
	text := u.ing.Annotations[recordKey]
	switch u.Intn(4) {
	case 0:
		u.ing.Annotations[argoKey] = "{"
	case 1:
		u.ing.Annotations[recordKey] = "{" + text
	case 2:
		u.ing.Annotations[recordKey] = cmp.Or(text[:len(text)*2/3], "{")
	default:
		if text != "" {
			u.ing.Annotations[recordKey] = strings.Replace(text, `"version":1`, `"version":99`, 1)
		}
	}
}

func (u *modelUser) deleteRecords() {
	delete(u.ing.Annotations, recordKey)
	delete(u.ing.Annotations, argoKey)
}

// applyManifest is kubectl apply. It replaces the user's annotations and all the rules, and leaves the records.
func (u *modelUser) applyManifest() {
	maps.Copy(u.ing.Annotations, u.manifest.Annotations)
	u.manifest.Spec.DeepCopyInto(&u.ing.Spec)
}

func (u *modelUser) restoreRecord() {
	delete(u.ing.Annotations, recordKey)
	old, exists := u.backup.Annotations[recordKey]
	if exists {
		u.ing.Annotations[recordKey] = old
	}
}
