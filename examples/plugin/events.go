package main

import (
	"context"
	"log"
	"slices"
	"strings"
	"sync"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/lru"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/noclobber/noclobber"
	"github.com/noclobber/noclobber/nginx"
)

const (
	// codeNotApplied has the same value in each of the library's packages.
	codeNotApplied = nginx.CodeNotApplied
	// codeRefused marks a step that added no traffic and ended the sync.
	codeRefused = "refused"
	// codeUnsupported marks a step that nginx sat out while another router carried it out.
	codeUnsupported = "unsupported"
)

// maxRollouts bounds the memory, since a plugin is not told when a Rollout is deleted.
const maxRollouts = 10_000

// events shows findings as Events on a Rollout. A finding is shown when it
// appears, and again only if a whole sync has gone without it.
type events struct {
	client client.Writer
	// histories has a *history for each Rollout's UID.
	histories *lru.Cache
}

// history is what is remembered of one Rollout.
type history struct {
	sync.Mutex
	shownInLastSync sets.Set[noclobber.Finding]
	shownInThisSync sets.Set[noclobber.Finding]
	notApplied      bool
}

func newEvents(writer client.Writer) *events {
	return &events{client: writer, histories: lru.New(maxRollouts)}
}

// lockHistory returns the Rollout's history, which the caller must unlock.
func (e *events) lockHistory(rollout *v1alpha1.Rollout) *history {
	cached, _ := e.histories.Get(rollout.UID)
	h, found := cached.(*history)
	if !found {
		h = &history{shownInThisSync: sets.New[noclobber.Finding]()}
		e.histories.Add(rollout.UID, h)
	}
	h.Lock()
	return h
}

func (e *events) showFindings(ctx context.Context, rollout *v1alpha1.Rollout, findings []noclobber.Finding) {
	h := e.lockHistory(rollout)
	defer h.Unlock()
	for _, finding := range findings {
		if finding.Code == codeNotApplied {
			h.notApplied = true
		}
		e.showOnce(ctx, rollout, h, finding)
	}
}

// showRefusal shows an error that ends the sync. The controller itself would
// only log it, unless it came from SetWeight.
func (e *events) showRefusal(ctx context.Context, rollout *v1alpha1.Rollout, err error) {
	h := e.lockHistory(rollout)
	defer h.Unlock()
	// VerifyWeight is not called in this sync, and the next one is judged afresh.
	h.notApplied = false
	e.showOnce(ctx, rollout, h, noclobber.Finding{Code: codeRefused, Message: err.Error()})
}

// endSync reports whether the sync went without a not-applied finding.
func (e *events) endSync(rollout *v1alpha1.Rollout) (allApplied bool) {
	h := e.lockHistory(rollout)
	defer h.Unlock()
	allApplied = !h.notApplied
	h.notApplied = false
	h.shownInLastSync = h.shownInThisSync
	h.shownInThisSync = sets.New[noclobber.Finding]()
	return allApplied
}

func (e *events) showOnce(ctx context.Context, rollout *v1alpha1.Rollout, h *history, finding noclobber.Finding) {
	if !h.shownInLastSync.Has(finding) && !h.shownInThisSync.Has(finding) {
		err := e.client.Create(ctx, newEvent(rollout, finding))
		if err != nil {
			log.Printf("[WARN] cannot create an Event on Rollout %s/%s: %v: %+v", rollout.Namespace, rollout.Name, err, finding)
			return
		}
	}
	h.shownInThisSync.Insert(finding)
}

func newEvent(rollout *v1alpha1.Rollout, finding noclobber.Finding) *corev1.Event {
	parts := []string{finding.Object, finding.Path, finding.Message}
	parts = slices.DeleteFunc(parts, func(part string) bool { return part == "" })
	now := metav1.Now()
	return &corev1.Event{
		ObjectMeta: metav1.ObjectMeta{Namespace: rollout.Namespace, GenerateName: "noclobber-"},
		InvolvedObject: corev1.ObjectReference{
			APIVersion: rolloutKind.GroupVersion().String(),
			Kind:       rolloutKind.Kind,
			Namespace:  rollout.Namespace,
			Name:       rollout.Name,
			UID:        rollout.UID,
		},
		Source:         corev1.EventSource{Component: pluginName},
		Type:           corev1.EventTypeWarning,
		Reason:         finding.Code,
		Message:        strings.Join(parts, ": "),
		FirstTimestamp: now,
		LastTimestamp:  now,
		Count:          1,
	}
}
