package canary

import (
	"errors"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/noclobber/noclobber/albaction"
	"github.com/noclobber/noclobber/nginx"
)

// A namespace holds the objects that the Routers read.
type namespace struct {
	ingresses []*networkingv1.Ingress
	services  []*corev1.Service
}

// plan returns the writes that a spec needs. Only a call that adds traffic can
// fail, and then neither Router's writes are made. The result holds the ALB
// Router's too, since nginx.Changes has every field of albaction.Changes.
func plan(cm *corev1.ConfigMap, s spec, live namespace) (nginx.Changes, error) {
	albChanges, albErr := planALB(cm, s, live)
	changes, nginxErr := planNginx(cm, s, live)
	err := errors.Join(albErr, nginxErr)
	if err != nil {
		return nginx.Changes{}, err
	}
	changes.Update = append(changes.Update, albChanges.Update...)
	changes.Findings = append(changes.Findings, albChanges.Findings...)
	return changes, nil
}

func planALB(cm *corev1.ConfigMap, s spec, live namespace) (albaction.Changes, error) {
	router := albaction.Router{
		// The kind keeps the name apart from a Rollout's.
		Owner:     albaction.Owner{Name: "configmap/" + cm.Name},
		Ingresses: s.ALBIngresses,
		Services:  live.services,
	}
	split := albaction.Split{
		Stable: albaction.Target{Service: s.StableService, Port: s.ALBPort},
		Others: []albaction.Target{{Service: s.CanaryService, Port: s.ALBPort, Weight: s.Weight}},
	}
	switch {
	case len(s.ALBIngresses) == 0:
		return router.Release(live.ingresses), nil
	case s.Abort:
		return router.Abort(live.ingresses, split), nil
	default:
		return router.SetWeights(live.ingresses, split)
	}
}

func planNginx(cm *corev1.ConfigMap, s spec, live namespace) (nginx.Changes, error) {
	router := nginx.Router{
		Stables: s.NginxIngresses,
		Canary: nginx.Canary{
			Owner:         *metav1.NewControllerRef(cm, corev1.SchemeGroupVersion.WithKind("ConfigMap")),
			StableService: s.StableService,
			CanaryService: s.CanaryService,
			Annotations:   s.NginxAnnotations,
		},
		Services: live.services,
	}
	switch {
	case len(s.NginxIngresses) == 0:
		return router.Release(live.ingresses), nil
	case s.Abort:
		return router.Abort(live.ingresses), nil
	default:
		return router.SetWeight(live.ingresses, s.Weight)
	}
}
