package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/noclobber/noclobber/gatewayroute"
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

// matches reports whether d is meant to be of this type, even if its version is old or wrong.
func (t manifestType) matches(d *document) bool {
	group := strings.ToLower(d.GroupVersionKind().Group)
	return d.Kind == t.kind && slices.Contains(t.groups, group)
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

// kindsThatAreRead are the kinds that a command must not pass over because of their case.
var kindsThatAreRead = slices.Concat(
	[]string{"Ingress", "Service", "Rollout", "HTTPRoute", "GRPCRoute", "TCPRoute", "TLSRoute", "UDPRoute"},
	coreWorkloads, appsWorkloads, batchWorkloads,
)

// requireManifests refuses each document whose type is missing or misspelt,
// since the command cannot tell whether it should have read it.
func requireManifests(docs []*document) error {
	var errs []error
	for _, d := range docs {
		errs = append(errs, d.fault(checkType(d)))
	}
	return errors.Join(errs...)
}

func checkType(d *document) error {
	if d.Kind == "" || d.APIVersion == "" {
		return errors.New("the document lacks its kind or apiVersion; case matters")
	}
	// The API server has this rule for the kinds of custom resources.
	if len(validation.IsDNS1035Label(strings.ToLower(d.Kind))) > 0 {
		return fmt.Errorf("no kind is called %q; correct it", d.Kind)
	}
	for _, kind := range kindsThatAreRead {
		if d.Kind != kind && strings.EqualFold(d.Kind, kind) {
			return fmt.Errorf("write the kind as %s; case matters", kind)
		}
	}
	return nil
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

// isRoute reports whether d is a Gateway API route, of any kind and version.
func isRoute(d *document) bool {
	return d.GroupVersionKind().Group == "gateway.networking.k8s.io" && strings.HasSuffix(d.Kind, "Route")
}

func isRollout(d *document) bool {
	return d.GroupVersionKind().Group == "argoproj.io" && d.Kind == "Rollout"
}

// decodeRoute refuses a repeated key and a fault in the metadata. The library
// judges the rest, and keeps the fields that it does not know.
func decodeRoute(d *document) (*gatewayroute.Route, error) {
	err := d.decodePart(&metav1.PartialObjectMetadata{}, func(string) bool { return false })
	return peekRoute(d), err
}

func peekRoute(d *document) *gatewayroute.Route {
	route := &gatewayroute.Route{}
	d.peek(&route.Object)
	route.SetGroupVersionKind(d.GroupVersionKind())
	return route
}

func peekIngress(d *document) *networkingv1.Ingress {
	ing := &networkingv1.Ingress{}
	d.peek(ing)
	return ing
}
