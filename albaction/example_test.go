package albaction_test

import (
	"fmt"

	"sigs.k8s.io/yaml"

	"github.com/noclobber/noclobber/albaction"
)

func ExampleMergeForwardConfig() {
	existing := `{"type":"forward","forwardConfig":{
	  "targetGroups":[{"serviceName":"shop","servicePort":80}],
	  "targetGroupStickinessConfig":{"enabled":true,"durationSeconds":300}}}`

	merged, err := albaction.MergeForwardConfig(existing, albaction.Edit{
		Targets: []albaction.Target{{Service: "shop", Weight: 90}, {Service: "shop-canary", Weight: 10}},
	})
	fmt.Println(merged, err)
	// Output:
	// {"type":"forward","forwardConfig":{
	//	  "targetGroups":[{"serviceName":"shop","servicePort":80,"weight":90},{"serviceName":"shop-canary","servicePort":80,"weight":10}],
	//	  "targetGroupStickinessConfig":{"enabled":true,"durationSeconds":300}}} <nil>
}

func ExampleParseForwardConfig() {
	config, _ := albaction.ParseForwardConfig(`{"type":"forward","targetGroupName":"legacy"}`)
	fmt.Println(config.Targets[0].Name, config.Stickiness)
	// Output: legacy <nil>
}

func ExampleOwner_SetWeights() {
	ing := &albaction.Ingress{}
	_ = yaml.Unmarshal([]byte(`
metadata:
  name: shop
  annotations:
    alb.ingress.kubernetes.io/actions.shop-stable: |-
      {"type":"forward","forwardConfig":{
      "targetGroups":[{"serviceName":"shop-stable","servicePort":80}],
      "targetGroupStickinessConfig":{"enabled":true,"durationSeconds":300}}}
spec:
  rules:
  - host: shop.example.com
    http:
      paths:
      - path: /
        pathType: Prefix
        backend: {service: {name: shop-stable, port: {name: use-annotation}}}
`), ing)

	updated, changed, err := albaction.Owner{Name: "shop"}.SetWeights(ing, albaction.Split{
		Stable: albaction.Target{Service: "shop-stable"},
		Others: []albaction.Target{{Service: "shop-canary", Weight: 10}},
	})

	fmt.Println(changed, err)
	fmt.Println(updated.Annotations["alb.ingress.kubernetes.io/actions.shop-stable"])
	// Output:
	// true <nil>
	// {"type":"forward","forwardConfig":{
	// "targetGroups":[{"serviceName":"shop-stable","servicePort":80,"weight":90},{"serviceName":"shop-canary","servicePort":80,"weight":10}],
	// "targetGroupStickinessConfig":{"enabled":true,"durationSeconds":300}}}
}

func ExampleEditAll() {
	ing := &albaction.Ingress{}
	_ = yaml.Unmarshal([]byte(`
metadata:
  name: shop
  annotations:
    alb.ingress.kubernetes.io/actions.shop-stable: >-
      {"type":"forward","forwardConfig":{"targetGroups":[{"serviceName":"shop-stable","servicePort":80}]}}
spec:
  rules:
  - host: shop.example.com
    http:
      paths:
      - path: /
        pathType: Prefix
        backend: {service: {name: shop-stable, port: {name: use-annotation}}}
`), ing)
	internal := ing.DeepCopy()
	internal.Name = "shop-internal"
	split := albaction.Split{
		Stable: albaction.Target{Service: "shop-stable"},
		Others: []albaction.Target{{Service: "shop-canary", Weight: 10}},
	}

	writes, err := albaction.EditAll([]*albaction.Ingress{ing, internal}, func(ing *albaction.Ingress) (*albaction.Ingress, bool, error) {
		return albaction.Owner{Name: "shop"}.SetWeights(ing, split)
	})

	fmt.Println(len(writes), err)
	// Output: 2 <nil>
}

func ExampleOwner_SetHeaderRoute() {
	ing := &albaction.Ingress{}
	_ = yaml.Unmarshal([]byte(`
metadata:
  name: shop
  annotations:
    alb.ingress.kubernetes.io/actions.shop-stable: >-
      {"type":"forward","forwardConfig":{"targetGroups":[{"serviceName":"shop-stable","servicePort":80}]}}
spec:
  rules:
  - host: shop.example.com
    http:
      paths:
      - path: /
        pathType: Prefix
        backend: {service: {name: shop-stable, port: {name: use-annotation}}}
`), ing)

	updated, _, err := albaction.Owner{Name: "shop"}.SetHeaderRoute(ing, albaction.HeaderRoute{
		Name:    "preview",
		Base:    "shop-stable",
		Headers: map[string][]string{"X-Preview": {"on"}},
		Target:  albaction.Target{Service: "shop-canary"},
	}, nil)

	fmt.Println(err)
	for _, path := range updated.Spec.Rules[0].HTTP.Paths {
		fmt.Println(path.Path, path.Backend.Service.Name)
	}
	// Output:
	// <nil>
	// / preview
	// / shop-stable
}

func ExampleRelease() {
	ing := &albaction.Ingress{}
	_ = yaml.Unmarshal([]byte(`
metadata:
  name: shop
  annotations:
    alb.ingress.kubernetes.io/actions.shop-stable: >-
      {"type":"forward","forwardConfig":{"targetGroups":[{"serviceName":"shop-stable","servicePort":80}]}}
spec:
  rules:
  - host: shop.example.com
    http:
      paths:
      - path: /
        pathType: Prefix
        backend: {service: {name: shop-stable, port: {name: use-annotation}}}
`), ing)
	midway, _, _ := albaction.Owner{Name: "shop"}.SetWeights(ing, albaction.Split{
		Stable: albaction.Target{Service: "shop-stable"},
		Others: []albaction.Target{{Service: "shop-canary", Weight: 10}},
	})
	fmt.Println(albaction.Owners(midway))

	released, _, _ := albaction.Release(midway, "shop")

	fmt.Println(released.Annotations)
	// Output:
	// [shop] <nil>
	// map[alb.ingress.kubernetes.io/actions.shop-stable:{"type":"forward","forwardConfig":{"targetGroups":[{"serviceName":"shop-stable","servicePort":80}]}}]
}

func ExampleCheck() {
	ing := &albaction.Ingress{}
	_ = yaml.Unmarshal([]byte(`
metadata:
  name: shop
  annotations:
    alb.ingress.kubernetes.io/target-group-attributes: stickiness.enabled=true
    alb.ingress.kubernetes.io/actions.shop-stable: >-
      {"type":"forward","forwardConfig":{"targetGroups":[
      {"serviceName":"shop-stable","servicePort":80,"weight":90},
      {"serviceName":"shop-canary","servicePort":80,"weight":10}]}}
spec:
  rules:
  - host: shop.example.com
    http:
      paths:
      - path: /
        pathType: Prefix
        backend: {service: {name: shop-stable, port: {name: use-annotation}}}
`), ing)

	for _, finding := range albaction.Check(ing) {
		fmt.Println(finding.Code)
	}
	// Output: stickiness-required
}
