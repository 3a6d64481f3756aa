package helmports

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/noclobber/noclobber"
	"github.com/noclobber/noclobber/internal/fault"
)

// The default of kube-apiserver's --service-node-port-range.
const (
	firstNodePort = 30000
	lastNodePort  = 32767
)

// CheckService reports the ports for which the API server would refuse the
// Service, and each named targetPort that none of its pods has. The Service may
// be as a chart rendered it, without the server's defaults.
//
// pods are the pod templates of the Service's namespace, and its selector picks
// among them. If it picks none, the pods are taken to be defined elsewhere, and
// the target names are not looked up.
func CheckService(svc *corev1.Service, pods ...*corev1.PodTemplateSpec) []noclobber.Finding {
	if svc == nil {
		return nil
	}
	var c checker
	c.Object = fault.Object("Service", svc.Namespace, svc.Name)
	list := field.NewPath("spec", "ports")

	headless := svc.Spec.ClusterIP == corev1.ClusterIPNone
	if len(svc.Spec.Ports) == 0 && !headless && svc.Spec.Type != corev1.ServiceTypeExternalName {
		c.Add(CodeInvalidPort, list, "the Service has no ports; add one, or make it headless with clusterIP: None")
	}
	c.servicePorts(list, svc.Spec.Ports)
	c.nodePorts(list, &svc.Spec)
	// A Service with a UID is stored, so its cluster has already granted its node ports.
	if svc.UID == "" {
		c.nodePortRequests(list, &svc.Spec)
	}
	c.targetNames(list, svc.Spec.Ports, selectedPods(svc, pods))
	return c.Sorted()
}

func (c *checker) servicePorts(list *field.Path, ports []corev1.ServicePort) {
	names := firstUses[string]{}
	sockets := firstUses[socket]{}
	for i, port := range ports {
		path := list.Index(i)
		if port.Name != "" {
			c.text(path.Child("name"), port.Name, validation.IsDNS1123Label(port.Name))
			c.uniqueName(path, port.Name, names)
		} else if len(ports) > 1 {
			c.Add(CodeInvalidPort, path.Child("name"), "the Service has several ports, so each needs a name; add one")
		}
		c.requiredNumber(path.Child("port"), port.Name, port.Port)
		c.protocol(path.Child("protocol"), port.Protocol)
		c.targetPort(path.Child("targetPort"), port.TargetPort)
		if port.AppProtocol != nil {
			c.text(path.Child("appProtocol"), *port.AppProtocol, validation.IsQualifiedName(*port.AppProtocol))
		}
		if port.Port == 0 {
			continue
		}

		used := socket{number: port.Port, protocol: protocolOrTCP(port.Protocol)}
		first := sockets.earlier(used, path)
		if first != nil {
			c.Add(CodeRepeatedPort, path, "%s is also %d/%s; change one of them", first, used.number, used.protocol)
		}
	}
}

// targetPort accepts 0 and "", for which the API server fills in the Service's port.
func (c *checker) targetPort(path *field.Path, target intstr.IntOrString) {
	switch {
	case target.Type == intstr.Int:
		c.optionalNumber(path, target.IntVal)
	case isDecimal(target.StrVal):
		c.Add(CodeInvalidPort, path, "%q is read as a port's name, which needs a letter; remove the quotes", target.StrVal)
	case target.StrVal != "":
		c.text(path, target.StrVal, validation.IsValidPortName(target.StrVal))
	}
}

// nodePorts checks the rules that hold for every write of a Service.
func (c *checker) nodePorts(list *field.Path, spec *corev1.ServiceSpec) {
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
			c.repeatedNodePort(path, first, port.NodePort)
		}
	}
}

// nodePortRequests checks what the API server refuses when it allocates the
// node ports of a new Service.
func (c *checker) nodePortRequests(list *field.Path, spec *corev1.ServiceSpec) {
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
		c.nodePortRequest(list.Index(i).Child("nodePort"), port.NodePort, requested)
	}
	if spec.HealthCheckNodePort != 0 {
		c.nodePortRequest(field.NewPath("spec", "healthCheckNodePort"), spec.HealthCheckNodePort, requested)
	}
}

func (c *checker) nodePortRequest(path *field.Path, number int32, requested firstUses[int32]) {
	c.optionalNumber(path, number)
	if isPortNumber(number) && (number < firstNodePort || number > lastNodePort) {
		c.Add(CodeNodePortRange, path, "the node port %d is refused unless the cluster has a range of its own; use one from %d to %d",
			number, firstNodePort, lastNodePort)
	}
	first := requested.earlier(number, path)
	if first != nil {
		c.repeatedNodePort(path, first, number)
	}
}

func (c *checker) repeatedNodePort(path, first *field.Path, number int32) {
	c.Add(CodeRepeatedPort, path, "%s is also %d; change one of them", first, number)
}

// selectedPods returns the pods that the Service sends traffic to.
func selectedPods(svc *corev1.Service, pods []*corev1.PodTemplateSpec) []*corev1.PodTemplateSpec {
	if len(svc.Spec.Selector) == 0 || svc.Spec.Type == corev1.ServiceTypeExternalName {
		return nil
	}
	selector := labels.ValidatedSetSelector(svc.Spec.Selector)
	var selected []*corev1.PodTemplateSpec
	for _, pod := range pods {
		if pod != nil && selector.Matches(labels.Set(pod.Labels)) {
			selected = append(selected, pod)
		}
	}
	return selected
}

// targetNames reports a name only if no pod has it. Pods without the name are
// left out of that port's endpoints, and some Services rely on that.
func (c *checker) targetNames(list *field.Path, ports []corev1.ServicePort, pods []*corev1.PodTemplateSpec) {
	if len(pods) == 0 {
		return
	}
	protocolsByName := servedPorts(pods)
	for i, port := range ports {
		name := port.TargetPort.StrVal
		protocol := protocolOrTCP(port.Protocol)
		served := protocolsByName[name]
		if port.TargetPort.Type != intstr.String || name == "" || slices.Contains(served, protocol) {
			continue
		}
		path := list.Index(i).Child("targetPort")
		if len(served) > 0 {
			c.Add(CodeUnknownTargetPort, path, "this port is %s and the pods' port %q is %s, so it gets no traffic; give both one protocol",
				protocol, name, slices.Min(served))
			continue
		}
		c.Add(CodeUnknownTargetPort, path, "no container of the selected pods has a port named %q, so this port gets no traffic; "+
			"use the name or the number of a container port", name)
	}
}

// servedPorts returns the protocols of the pods' ports, by port name. An init
// container serves traffic only if it is a sidecar, which keeps running.
func servedPorts(pods []*corev1.PodTemplateSpec) map[string][]corev1.Protocol {
	var ports []corev1.ContainerPort
	for _, pod := range pods {
		for _, container := range pod.Spec.Containers {
			ports = append(ports, container.Ports...)
		}
		for _, container := range pod.Spec.InitContainers {
			if ptr.Deref(container.RestartPolicy, "") == corev1.ContainerRestartPolicyAlways {
				ports = append(ports, container.Ports...)
			}
		}
	}
	protocolsByName := map[string][]corev1.Protocol{}
	for _, port := range ports {
		protocolsByName[port.Name] = append(protocolsByName[port.Name], protocolOrTCP(port.Protocol))
	}
	return protocolsByName
}
