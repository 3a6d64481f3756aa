package main

import corev1 "k8s.io/api/core/v1"

// serviceSet holds the Services of the input.
type serviceSet struct {
	collection[*corev1.Service]
}

// peekServices is for a job that only consults the Services. An input without
// the stable Service plainly has only some of them, which is the same as none.
func peekServices(docs []*document, stable string) *serviceSet {
	services := &serviceSet{}
	for _, d := range filter(docs, serviceType.isCurrent) {
		service := &corev1.Service{}
		d.peek(service)
		services.add(d, d.name, service)
	}
	if services.byName.count("", stable) == 0 {
		return &serviceSet{}
	}
	return services
}

// forCheck returns the Services to give to a check of an object that refers to
// these names. A check takes time for each Service, so it gets only those.
func (s *serviceSet) forCheck(from *document, names []string) []*corev1.Service {
	if !s.covers(from.namespace) {
		return nil
	}
	// To the library, an empty list means that the Services are not known. A
	// Service that nothing can refer to says that they are.
	others := &corev1.Service{}
	others.Namespace = from.namespace
	others.Name = "(others)"
	return append(objectsOf(s.named(from, names...)), others)
}
