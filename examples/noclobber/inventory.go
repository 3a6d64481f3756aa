package main

import (
	"errors"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/noclobber/noclobber/gatewayroute"
)

type ingressManifest = manifest[*networkingv1.Ingress]

// An inventory holds the objects that the check command looks at.
type inventory struct {
	// checked are the documents whose faults are reported. The others are only consulted.
	checked sets.Set[*document]

	ingresses collection[*networkingv1.Ingress]
	routes    collection[*gatewayroute.Route]
	services  serviceSet
	rollouts  collection[*rollout]
	workloads []workload

	// canaries are the Ingresses that a Rollout controls, by the Rollout's name.
	canaries index[*ingressManifest]
}

func isCheckable(d *document) bool {
	return ingressType.matches(d) || isRoute(d) || serviceType.matches(d) || isWorkload(d)
}

// takeInventory decodes the documents. It returns the errors of the picked ones.
func takeInventory(docs, picked []*document) (*inventory, error) {
	objects := &inventory{checked: sets.New(picked...)}
	var errs []error
	for _, d := range docs {
		err := objects.add(d)
		if objects.checked.Has(d) {
			errs = append(errs, err)
		}
	}
	shareNamespace(objects.ingresses.all)
	return objects, errors.Join(errs...)
}

// add keeps what could be decoded even beside an error, for the checks of other documents.
func (v *inventory) add(d *document) error {
	switch {
	case ingressType.matches(d):
		return v.addIngress(d)
	case isRoute(d):
		route, err := decodeRoute(d)
		v.routes.add(d, d.name, route)
		return err
	case serviceType.matches(d):
		service := &corev1.Service{}
		v.services.add(d, d.name, service)
		return serviceType.decode(d, service)
	case isWorkload(d):
		return v.addWorkload(d)
	default:
		return nil
	}
}

func (v *inventory) addIngress(d *document) error {
	ing := &networkingv1.Ingress{}
	err := ingressType.decode(d, ing)
	if !ingressType.isCurrent(d) {
		return err
	}
	added := v.ingresses.add(d, d.name, ing)
	controller := metav1.GetControllerOf(ing)
	if controller != nil && controller.Kind == "Rollout" {
		v.canaries.add(d.namespace, controller.Name, added)
	}
	return err
}

func (v *inventory) addWorkload(d *document) error {
	decoded, err := decodeWorkload(d)
	v.workloads = append(v.workloads, decoded)
	if !isRollout(d) {
		return err
	}
	decodedRollout, rolloutErr := decodeRollout(d)
	v.rollouts.add(d, d.name, decodedRollout)
	if err != nil {
		// Both decoders report a repeated key, so one error is enough.
		return err
	}
	return rolloutErr
}
