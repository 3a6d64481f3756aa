package helmports_test

import (
	"fmt"

	"github.com/noclobber/noclobber/helmports"
)

func ExampleParse() {
	services := map[string]any{
		"https":       map[string]any{"containerPort": 8443, "servicePort": "443", "dataService": true},
		"annotations": map[string]any{"example.com/scrape": true},
	}
	block, err := helmports.Parse(services, helmports.PingDevops())
	if err != nil {
		fmt.Println(err)
		return
	}

	for _, port := range block.ContainerPorts {
		fmt.Println("container port:", port.Name, port.ContainerPort)
	}
	service := block.Services["data"]
	for _, port := range service.Ports {
		fmt.Println("Service port:", port.Name, port.Port, "to", port.TargetPort.String())
	}
	fmt.Println("Service annotations:", service.Annotations)
	// Output:
	// container port: https 8443
	// Service port: https 443 to 8443
	// Service annotations: map[example.com/scrape:true]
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
