package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// A manifestType is a kind of object that the command decodes whole.
type manifestType struct {
	kind, apiVersion string
	// groups are what people write for the API group, rightly or not. Another
	// group has a kind of its own with the same name, such as Knative's Service.
	groups []string
}

var (
	ingressType = manifestType{"Ingress", "networking.k8s.io/v1", []string{"networking.k8s.io", "networking", "extensions", ""}}
	serviceType = manifestType{"Service", "v1", []string{"", "core"}}
)

// matches reports whether d is meant to be of this type, even if it has an old
// version or its case is wrong.
func (t manifestType) matches(d *document) bool {
	group := strings.ToLower(d.GroupVersionKind().Group)
	return strings.EqualFold(d.Kind, t.kind) && slices.Contains(t.groups, group)
}

// isCurrent reports whether d has exactly this type.
func (t manifestType) isCurrent(d *document) bool {
	return d.Kind == t.kind && d.APIVersion == t.apiVersion
}

// decode is document.decode for a document that matches the type.
func (t manifestType) decode(d *document, object any) error {
	if !t.isCurrent(d) {
		return d.fault(fmt.Errorf("%s %s is not supported; write %s %s", d.APIVersion, d.Kind, t.apiVersion, t.kind))
	}
	return d.decode(object)
}

// requireManifests refuses a document without a type, since nothing shows
// whether the command should have read it.
func requireManifests(docs []*document) error {
	var errs []error
	for _, d := range docs {
		if d.Kind == "" || d.APIVersion == "" {
			errs = append(errs, d.fault(errors.New("the document lacks its kind or apiVersion; case matters")))
		}
	}
	return errors.Join(errs...)
}

// sameNamespace lets a manifest without a namespace go wherever the others go.
func sameNamespace(a, b string) bool {
	return a == b || a == "" || b == ""
}

// filter returns the documents for which keep is true.
func filter(docs []*document, keep func(*document) bool) []*document {
	var kept []*document
	for _, d := range docs {
		if keep(d) {
			kept = append(kept, d)
		}
	}
	return kept
}

// selectNamed returns the documents of one type that have one of the names,
// which are given as name or namespace/name. A name that none has is an error.
func selectNamed(docs []*document, isOfType func(*document) bool, noun string, names []string) ([]*document, error) {
	wasFound := map[string]bool{}
	for _, name := range names {
		wasFound[name] = false
	}
	selected := filter(filter(docs, isOfType), func(d *document) bool {
		isNamed := false
		for _, name := range []string{d.name, d.namespace + "/" + d.name} {
			_, isWanted := wasFound[name]
			if isWanted {
				wasFound[name] = true
				isNamed = true
			}
		}
		return isNamed
	})

	var errs []error
	for _, name := range names {
		if !wasFound[name] {
			errs = append(errs, fmt.Errorf("%s: no %s is named %q", filesOf(docs), noun, name))
		}
	}
	return selected, errors.Join(errs...)
}
