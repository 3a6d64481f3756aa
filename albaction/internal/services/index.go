// Package services answers questions about the Services that an Ingress sends traffic to.
package services

import corev1 "k8s.io/api/core/v1"

// Index holds the Services of one namespace. The zero Index knows nothing about Services.
type Index struct {
	byName map[string]*corev1.Service
}

// NewIndex keeps the Services that an Ingress in the namespace can
// use. An empty namespace matches any. With no Services it gives the zero Index.
func NewIndex(namespace string, list []*corev1.Service) Index {
	return Select(namespace, list, func(string) bool { return true })
}

// Select is [NewIndex] for a caller that asks only about some names. The size of
// the index then does not grow with the list.
func Select(namespace string, list []*corev1.Service, isWanted func(name string) bool) Index {
	var index Index
	for _, service := range list {
		if service == nil {
			continue
		}
		if index.byName == nil {
			index.byName = map[string]*corev1.Service{}
		}
		isInNamespace := service.Namespace == namespace || service.Namespace == "" || namespace == ""
		if isInNamespace && isWanted(service.Name) {
			index.byName[service.Name] = service
		}
	}
	return index
}

// Get returns a Service, or nil.
func (i Index) Get(name string) *corev1.Service { return i.byName[name] }

// Lacks reports whether a Service is known not to exist.
func (i Index) Lacks(name string) bool { return i.byName != nil && i.byName[name] == nil }

// Annotations returns those of a Service, or nil.
func (i Index) Annotations(name string) map[string]string {
	service := i.byName[name]
	if service == nil {
		return nil
	}
	return service.Annotations
}
