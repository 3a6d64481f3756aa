package helmports

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// The default of kube-apiserver's --service-node-port-range.
const (
	firstNodePort = 30000
	lastNodePort  = 32767
)

// checkNodePorts checks the rules that hold for every write of a Service.
func (c *checker) checkNodePorts(list *field.Path, spec *corev1.ServiceSpec) {
	sockets := firstUses[socket]{}
	for i, port := range spec.Ports {
		if port.NodePort == 0 {
			continue
		}
		path := list.Index(i).Child("nodePort")
		if spec.Type == "" || spec.Type == corev1.ServiceTypeClusterIP {
			c.Add(CodeInvalidPort, path, "a ClusterIP Service may not have a nodePort; remove it, or set type to NodePort or LoadBalancer")
		}
		first := sockets.earlier(socket{number: port.NodePort, protocol: protocolOrTCP(port.Protocol)}, path)
		if first != nil {
			c.reportRepeatedNodePort(path, first, port.NodePort)
		}
	}
}

// checkNodePortRequests checks what the API server refuses when it allocates the
// node ports of a new Service.
func (c *checker) checkNodePortRequests(list *field.Path, spec *corev1.ServiceSpec) {
	if spec.Type != corev1.ServiceTypeNodePort && spec.Type != corev1.ServiceTypeLoadBalancer {
		return
	}
	requested := firstUses[int32]{}
	// Ports with one number and different protocols may share the first one's node port.
	sharedByPort := map[int32]int32{}
	for i, port := range spec.Ports {
		if port.NodePort == 0 || port.NodePort == sharedByPort[port.Port] {
			continue
		}
		if sharedByPort[port.Port] == 0 {
			sharedByPort[port.Port] = port.NodePort
		}
		c.checkNodePortRequest(list.Index(i).Child("nodePort"), port.NodePort, requested)
	}
	if spec.HealthCheckNodePort != 0 {
		c.checkNodePortRequest(field.NewPath("spec", "healthCheckNodePort"), spec.HealthCheckNodePort, requested)
	}
}

func (c *checker) checkNodePortRequest(path *field.Path, number int32, requested firstUses[int32]) {
	c.checkOptionalNumber(path, number)
	if isPortNumber(number) && (number < firstNodePort || number > lastNodePort) {
		c.Add(CodeNodePortRange, path, "the node port %d is refused unless the cluster has a range of its own; use one from %d to %d",
			number, firstNodePort, lastNodePort)
	}
	first := requested.earlier(number, path)
	if first != nil {
		c.reportRepeatedNodePort(path, first, number)
	}
}

func (c *checker) reportRepeatedNodePort(path, first *field.Path, number int32) {
	c.Add(CodeRepeatedPort, path, "%s is also %d; change one of them", first, number)
}
