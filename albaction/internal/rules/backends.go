package rules

import (
	"errors"
	"iter"
	"slices"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/noclobber/noclobber/internal/fault"
)

// UseAnnotation is the port name that makes a backend use an action.
const UseAnnotation = "use-annotation"

// Backend is a place where an Ingress names a Service or an action.
type Backend struct {
	Service *networkingv1.IngressServiceBackend
	Host    string
	// Path is nil for the default backend.
	Path *networkingv1.HTTPIngressPath

	ruleIndex, pathIndex int
}

// Action is the name of the action that the backend uses, or empty for a plain Service.
func (b Backend) Action() string { return actionOf(b.Service) }

func actionOf(service *networkingv1.IngressServiceBackend) string {
	if service == nil || service.Port.Name != UseAnnotation {
		return ""
	}
	return service.Name
}

// Field is where the backend stands in the Ingress.
func (b Backend) Field() *field.Path {
	if b.Path == nil {
		return field.NewPath("spec", "defaultBackend")
	}
	return field.NewPath("spec", "rules").Index(b.ruleIndex).Child("http", "paths").Index(b.pathIndex)
}

// Backends visits the paths of an Ingress and then its default backend. It
// skips resource backends.
func Backends(ing *networkingv1.Ingress) iter.Seq[Backend] {
	return func(yield func(Backend) bool) {
		for ruleIndex, rule := range ing.Spec.Rules {
			if rule.HTTP == nil {
				continue
			}
			for pathIndex := range rule.HTTP.Paths {
				path := &rule.HTTP.Paths[pathIndex]
				backend := Backend{Service: path.Backend.Service, Host: rule.Host, Path: path, ruleIndex: ruleIndex, pathIndex: pathIndex}
				if backend.Service != nil && !yield(backend) {
					return
				}
			}
		}
		fallback := ing.Spec.DefaultBackend
		if fallback != nil && fallback.Service != nil {
			yield(Backend{Service: fallback.Service})
		}
	}
}

// FindAction returns the first backend that uses an action.
func FindAction(ing *networkingv1.Ingress, action string) (backend Backend, found bool) {
	for candidate := range Backends(ing) {
		if candidate.Action() == action {
			return candidate, true
		}
	}
	return Backend{}, false
}

// RoutesTo reports whether a backend uses the action.
func RoutesTo(ing *networkingv1.Ingress, action string) bool {
	_, found := FindAction(ing, action)
	return found
}

// FindName returns the first backend that gives one of the names as its
// Service, whatever its port. Conditions apply to all such backends.
func FindName(ing *networkingv1.Ingress, names ...string) (backend Backend, found bool) {
	for candidate := range Backends(ing) {
		if slices.Contains(names, candidate.Service.Name) {
			return candidate, true
		}
	}
	return Backend{}, false
}

// ErrNotRouted marks the result of [NotRoutedError].
var ErrNotRouted = errors.New("no backend uses the action")

// NotRoutedError is the error for an Ingress that uses none of the actions.
func NotRoutedError(ing *networkingv1.Ingress, actions ...string) error {
	backend, found := FindName(ing, actions...)
	if found {
		return fault.Mark(ErrNotRouted, fault.Invalid(backend.Field(),
			"the backend names %q with a real port, so the action is ignored; set the port's name to %s", backend.Service.Name, UseAnnotation))
	}
	return fault.Mark(ErrNotRouted, fault.Invalid(field.NewPath("spec", "rules"),
		"no backend routes to the action %q; add one with that Service name and the port name %s", strings.Join(actions, " or "), UseAnnotation))
}
