package helmports_test

import (
	"fmt"
	"log"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/yaml"

	"github.com/noclobber/noclobber/helmports"
)

func ExampleParse() {
	var services map[string]any
	err := yaml.Unmarshal([]byte(`
https: {containerPort: 8443, servicePort: 443, dataService: true}
annotations: {example.com/scrape: true}
`), &services)
	if err != nil {
		log.Fatal(err)
	}

	block, err := helmports.Parse(services, helmports.PingDevops())
	if err != nil {
		log.Fatal(err)
	}

	text, err := yaml.Marshal(map[string]any{
		"container ports":     block.ContainerPorts,
		"service annotations": block.Services["data"].Annotations,
		"service ports":       block.Services["data"].Ports,
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(string(text))
	// Output:
	// container ports:
	// - containerPort: 8443
	//   name: https
	//   protocol: TCP
	// service annotations:
	//   example.com/scrape: "true"
	// service ports:
	// - name: https
	//   port: 443
	//   protocol: TCP
	//   targetPort: 8443
}

func ExampleCheckPodSpec() {
	spec := &corev1.PodSpec{Containers: []corev1.Container{{
		Name: "web",
		Ports: []corev1.ContainerPort{
			{Name: "annotations"}, // a template took the annotations in the values for a port
			{Name: "https", ContainerPort: 8443},
		},
	}}}
	for _, found := range helmports.CheckPodSpec(spec) {
		fmt.Println(found.Code, found.Path)
	}
	// Output: invalid-port containers[0].ports[0].containerPort
}

func ExampleCheckService() {
	pod := &corev1.PodTemplateSpec{}
	pod.Labels = map[string]string{"app": "shop"}
	pod.Spec.Containers = []corev1.Container{{
		Name:  "web",
		Ports: []corev1.ContainerPort{{Name: "https", ContainerPort: 8443}},
	}}

	service := &corev1.Service{}
	service.Name = "shop"
	service.Spec.Selector = map[string]string{"app": "shop"}
	service.Spec.Ports = []corev1.ServicePort{{Port: 443, TargetPort: intstr.FromString("tls")}}

	for _, found := range helmports.CheckService(service, pod) {
		fmt.Println(found.Code, found.Object, found.Path)
	}
	// Output: unknown-target-port Service shop spec.ports[0].targetPort
}

func ExampleFilterPortMaps() {
	services := map[string]any{
		"https":              map[string]any{"containerPort": 8443},
		"labels":             map[string]any{"tier": "admin"},
		"clusterServiceName": "peers",
	}
	fmt.Println(helmports.FilterPortMaps(services))
	// Output: map[https:map[containerPort:8443]]
}
