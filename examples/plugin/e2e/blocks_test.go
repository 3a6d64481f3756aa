package e2e

import (
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/noclobber/noclobber/internal/testkit"
)

const namedRulesRoute = `
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: shop}
spec:
  parentRefs: [{name: traefik, namespace: default}]
  hostnames: [gateway.example.com]
  rules:
    - name: web
      backendRefs: [{name: shop-stable, port: 80}]
    - name: pay
      matches: [{path: {value: /pay}}]
      backendRefs: [{name: shop-stable, port: 80}]
`

const ingressBlocks = albOnly + `
nginx: {stableIngress: shop-nginx}
`

func TestAllBlocksMoveTogether(t *testing.T) {
	s := newShopWithIngresses(t)
	s.serve("shop-stable", "shop-canary")
	s.apply(namedRulesRoute)
	written := s.routeSpec()
	web := request{host: "gateway.example.com"}
	pay := request{host: "gateway.example.com", path: "/pay"}

	s.deploy(s.withPlugin(ingressBlocks + `gateway: {routes: [shop], rules: [web]}`))
	s.release("v2")
	s.waitForPause(10)
	s.expectWeight(10)
	s.waitForAnswers(web, answers{"shop-stable": 90, "shop-canary": 10})
	s.waitForAnswers(pay, answers{"shop-stable": 100})

	// The route is planned last, and its refusal holds back the Ingresses.
	s.edit(s.withPlugin(ingressBlocks + `gateway: {routes: [shop, missing], rules: [web]}`))
	s.promote()
	s.waitForEvent("refused", "missing")
	s.expectWeight(10)

	// An abort reaches the route even though its block has been removed.
	s.abort()
	s.edit(s.withPlugin(ingressBlocks))
	s.waitForDegraded()
	s.sync()
	s.expectWeight(0)
	testkit.Equal(t, written, s.routeSpec())
	route := &unstructured.Unstructured{}
	route.SetAPIVersion("gateway.networking.k8s.io/v1")
	route.SetKind("HTTPRoute")
	s.get("shop", route)
	testkit.Equal(t, "", route.GetAnnotations()["noclobber/route"])
}

func TestHeaderRouteCopiesNamedRulesOnlyIfAsked(t *testing.T) {
	s := newShop(t)
	s.serve("shop-stable", "shop-canary")
	s.apply(namedRulesRoute)
	s.deploy(s.withPlugin(`gateway: {route: shop}`), s.withCanary(previewSteps))
	s.release("v2")
	s.waitForEvent("refused", "web")

	s.edit(s.withPlugin(`gateway: {route: shop, copyNamedRules: true}`))
	s.waitForPause(10)
	preview := request{host: "gateway.example.com", headers: map[string]string{"X-Preview": "yes"}}
	s.waitForAnswers(preview, answers{"shop-canary": 100})
}
