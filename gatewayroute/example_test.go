package gatewayroute_test

import (
	"fmt"
	"log"

	"sigs.k8s.io/yaml"

	"github.com/noclobber/noclobber/gatewayroute"
)

func ExampleRouter_SetWeights() {
	route := &gatewayroute.Route{}
	err := yaml.Unmarshal([]byte(`
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: shop, namespace: store}
spec:
  rules:
  - backendRefs:
    - name: shop-stable
      port: 80
    timeouts:
      request: 5s
`), route)
	if err != nil {
		log.Fatal(err)
	}
	live := []*gatewayroute.Route{route}

	router := gatewayroute.Router{Owner: "store/shop", Routes: []string{"shop"}}
	split := gatewayroute.Split{
		Stable: gatewayroute.Backend{Name: "shop-stable"},
		Others: []gatewayroute.Backend{{Name: "shop-canary", Weight: 10}},
	}
	changes, err := router.SetWeights(live, split)
	if err != nil {
		log.Fatal(err)
	}
	spec, _ := yaml.Marshal(changes.Update[0].Object["spec"])
	fmt.Printf("%s", spec)

	changes = router.Abort(changes.Update, split)
	spec, _ = yaml.Marshal(changes.Update[0].Object["spec"])
	fmt.Printf("# after an abort\n%s", spec)
	// Output:
	// rules:
	// - backendRefs:
	//   - name: shop-stable
	//     port: 80
	//     weight: 90
	//   - group: ""
	//     kind: Service
	//     name: shop-canary
	//     port: 80
	//     weight: 10
	//   timeouts:
	//     request: 5s
	// # after an abort
	// rules:
	// - backendRefs:
	//   - name: shop-stable
	//     port: 80
	//   timeouts:
	//     request: 5s
}

func ExampleRouter_SetHeaderRoute() {
	route := &gatewayroute.Route{}
	err := yaml.Unmarshal([]byte(`
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: shop, namespace: store}
spec:
  rules:
  - backendRefs:
    - name: shop-stable
      port: 80
    timeouts:
      request: 5s
`), route)
	if err != nil {
		log.Fatal(err)
	}
	live := []*gatewayroute.Route{route}

	router := gatewayroute.Router{Owner: "store/shop", Routes: []string{"shop"}, HeaderRoutes: []string{"preview"}}
	changes, err := router.SetHeaderRoute(live, gatewayroute.HeaderRoute{
		Name:    "preview",
		Base:    gatewayroute.Backend{Name: "shop-stable"},
		Target:  gatewayroute.Backend{Name: "shop-canary"},
		Headers: []gatewayroute.Header{{Name: "X-Version", Value: "v2.", Type: gatewayroute.Prefix}},
	})
	if err != nil {
		log.Fatal(err)
	}
	spec, _ := yaml.Marshal(changes.Update[0].Object["spec"])
	fmt.Printf("%s", spec)
	// Output:
	// rules:
	// - backendRefs:
	//   - name: shop-stable
	//     port: 80
	//   timeouts:
	//     request: 5s
	// - backendRefs:
	//   - group: ""
	//     kind: Service
	//     name: shop-canary
	//     port: 80
	//     weight: 1
	//   matches:
	//   - headers:
	//     - name: X-Version
	//       type: RegularExpression
	//       value: ^v2\..*
	//     path:
	//       type: PathPrefix
	//       value: /
	//   name: preview
	//   timeouts:
	//     request: 5s
}

func ExampleCheck() {
	route := &gatewayroute.Route{}
	err := yaml.Unmarshal([]byte(`
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: shop, namespace: store}
spec:
  rules:
  - backendRefs:
    - {name: shop-stable, port: 80, weight: 0}
`), route)
	if err != nil {
		log.Fatal(err)
	}
	for _, found := range gatewayroute.Check(route) {
		fmt.Println(found.Code, found.Object, found.Path)
	}
	// Output: zero-weights HTTPRoute store/shop spec.rules[0].backendRefs
}
