package main

import (
	"cmp"
	"slices"

	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	library "github.com/noclobber/noclobber"
	"github.com/noclobber/noclobber/nginx"
)

// nginxRouter maps a Rollout's nginx block to an nginx.Router, as the plugin does.
// It holds only the stable Ingresses and their canaries. What a canary does to
// the rest of the namespace is found once it is stored in the inventory.
type nginxRouter struct {
	trial     *trial
	router    nginx.Router
	manifests []*ingressManifest
	live      []*networkingv1.Ingress
}

func (t *trial) nginxRouter(block *nginxBlock) *nginxRouter {
	names := slices.Clone(block.names())
	for _, stable := range block.names() {
		names = append(names, nginx.Name(t.doc.name, stable))
	}
	// A manifest has no UID. The canaries in the input then show which one the Rollout has.
	uid := t.rollout.Metadata.UID
	for _, owned := range t.objects.canaries.find(t.doc.namespace, t.doc.name) {
		names = append(names, owned.object.Name)
		uid = cmp.Or(uid, metav1.GetControllerOf(owned.object).UID)
	}
	manifests := t.objects.ingresses.named(t.doc, names...)
	live := hold(t, manifests)

	strategy := t.rollout.strategy()
	router := nginx.Router{
		Stables: block.names(),
		Canary: nginx.Canary{
			Owner:         rolloutReference(t.doc.name, cmp.Or(uid, "not-created-yet")),
			StableService: strategy.StableService,
			CanaryService: strategy.CanaryService,
			WeightTotal:   strategy.TrafficRouting.MaxTrafficWeight,
			Prefix:        block.AnnotationPrefix,
			Annotations:   block.AdditionalIngressAnnotations,
			Verbatim:      block.CanaryIngressAnnotations,
		},
		Services: t.services(possibleServices(live...)),
	}
	return &nginxRouter{trial: t, router: router, manifests: manifests, live: live}
}

func (r *nginxRouter) setWeights(wanted stepWeights) ([]library.Finding, error) {
	changes, err := r.router.SetWeight(r.live, wanted.canary)
	for _, deleted := range changes.Delete {
		r.live = slices.DeleteFunc(r.live, func(ing *networkingv1.Ingress) bool { return isSameObject(ing, deleted) })
	}
	applyUpdates(r.live, changes.Update)
	r.live = append(r.live, changes.Create...)
	return changes.Findings, err
}

// setHeaderRoute does nothing, because nginx has no header routes.
func (r *nginxRouter) setHeaderRoute(*headerRoute) ([]library.Finding, error) { return nil, nil }

func (r *nginxRouter) tryAbort() []library.Finding { return r.router.Abort(r.live).Findings }

func (r *nginxRouter) store() {
	unstored := slices.Clone(r.live)
	for _, m := range r.manifests {
		i := slices.IndexFunc(unstored, func(ing *networkingv1.Ingress) bool { return isSameObject(ing, m.object) })
		if i < 0 {
			// The Router deleted this canary. An Ingress with no rules takes part in nothing.
			m.object = &networkingv1.Ingress{ObjectMeta: metav1.ObjectMeta{Namespace: m.object.Namespace, Name: m.object.Name}}
			continue
		}
		m.object = unstored[i]
		unstored = slices.Delete(unstored, i, i+1)
	}
	ingresses := &r.trial.objects.ingresses
	for _, created := range unstored {
		ingresses.all = append(ingresses.all, &ingressManifest{doc: r.trial.doc, object: created})
	}
}
