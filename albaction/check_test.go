package albaction_test

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/noclobber/noclobber/albaction"
	"github.com/noclobber/noclobber/internal/testkit"
)

func TestCheck(t *testing.T) {
	const attributes, stickyTargets, auth = alb + "target-group-attributes", "a=b, stickiness.enabled=true", alb + "auth-type"
	two := forward("a:80:1 b:80:0")
	// services returns a and b, with annotations in pairs.
	services := func(pairs ...string) (list []*corev1.Service) {
		for _, name := range []string{"a", "b"} {
			meta := metav1.ObjectMeta{Name: name, Namespace: "store", Annotations: ingress("", pairs...).Annotations}
			list = append(list, &corev1.Service{ObjectMeta: meta, Spec: corev1.ServiceSpec{Ports: []corev1.ServicePort{{Name: "web", Port: 80}}}})
		}
		return append(list, nil)
	}
	elsewhere := services()
	elsewhere[1].Namespace = "other"
	_, midway := midRollout(t)

	for name, c := range map[string]struct {
		ing      *Ingress
		services []*corev1.Service
		want     string
	}{
		"nil":                   {},
		"sound":                 {ing: ingress(forward(`a:80:1 b:"web":1`)), services: services()},
		"mid-rollout":           {ing: midway},
		"a redirect":            {ing: ingress(redirect)},
		"another prefix":        {ing: ingress("", "x.io/actions.shop-stable", "{", "y.io/actions.z", "{"), want: "invalid-action"},
		"sticky targets":        {ing: ingress(two, attributes, stickyTargets), want: "stickiness-required"},
		"sticky groups":         {ing: ingress(sticky, attributes, stickyTargets)},
		"one sticky group":      {ing: ingress(lone, attributes, stickyTargets)},
		"sticky Services":       {ingress(two), services(attributes, stickyTargets), "stickiness-required"},
		"Services replace":      {ing: ingress(two, attributes, stickyTargets), services: services(attributes, "a=b")},
		"missing Service":       {ingress(two), elsewhere, "missing-service"},
		"missing port":          {ingress(forward("a:81:1")), services(), "missing-service"},
		"impossible Service":    {ing: ingress(forward("A_b:80:1")), want: "missing-service"},
		"unused action":         {ing: ingress(lone, hdrAction, lone), want: "unused-action"},
		"missing action":        {ing: ingress(""), want: "missing-action"},
		"no weight":             {ing: ingress(forward("a:80:1 b:80:null")), want: "invalid-action"},
		"a group twice":         {ing: ingress(forward("a:80:1 a:80:2")), want: "invalid-action"},
		"six groups":            {ing: ingress(forward("a:1:1 b:1:1 c:1:1 d:1:1 e:1:1 f:1:1")), want: "aws-limit"},
		"weight and duration":   {ing: ingress(forward("a:80:1000", `{"enabled":true}`)), want: "aws-limit aws-limit"},
		"all zero":              {ing: ingress(forward("a:80:0")), want: "aws-limit"},
		"six values":            {ing: ingress(lone, baseConditions, `[{"field":"host-header","hostHeaderConfig":{"values":["a","b","c","d"]}}]`), want: "aws-limit"},
		"the Host header":       {ing: ingress(lone, baseConditions, strings.Replace(argoRouteConditions, "X-A", "Host", 1)), want: "aws-limit"},
		"no config":             {ing: ingress(lone, baseConditions, `[{"field":"http-header"}]`), want: "invalid-conditions"},
		"unknown field":         {ing: ingress(lone, baseConditions, `[{"field":"Source-IP"}]`), want: "dropped-condition"},
		"conditions of no path": {ing: ingress(lone, hdrConditions, sourceIP), want: "dropped-condition"},
		"Service auth":          {ingress(two), services(auth, "oidc"), "auth-disabled auth-disabled"},
		"auth on the Ingress":   {ing: ingress(two, auth, "oidc"), services: services(auth, "oidc")},
		"auth, one group":       {ing: ingress(forward("a:80:1")), services: services(auth, "oidc")},
		"the user's weight":     {ing: apply(t, ingress(forward("shop-stable:80:1 a:80:1 b:80:0")), weigh(shop, canaryAt(0))), want: "uncontrolled-weight"},
		"records":               {ing: ingress(lone, recordKey, "{", argoKey, "{"), want: "unreadable-record unreadable-record"},
		"too large":             {ing: ingress(strings.Repeat("[", 256<<10)), want: "too-large"},
	} {
		t.Run(name, func(t *testing.T) {
			var codes []string
			for _, f := range albaction.Check(c.ing, c.services...) {
				if codes = append(codes, f.Code); f.Path == "" || f.Message == "" {
					t.Errorf("incomplete finding %+v", f)
				}
			}
			testkit.Equal(t, c.want, strings.Join(codes, " "))
		})
	}
}
