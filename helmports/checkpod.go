package helmports

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/noclobber/noclobber"
)

// CheckPodSpec reports the container ports for which the API server would
// refuse a Pod with this spec, on a create or on a server-side apply. The spec
// may be as a chart rendered it, without the server's defaults.
//
// A spec does not know its workload, so each finding's Object is empty and its
// Path starts inside the spec, as in containers[0].ports[1].name.
func CheckPodSpec(spec *corev1.PodSpec) []noclobber.Finding {
	if spec == nil {
		return nil
	}
	var c checker

	hostPorts := firstUses[socket]{}
	for i := range spec.Containers {
		ports := spec.Containers[i].Ports
		path := field.NewPath("containers").Index(i).Child("ports")
		c.checkContainerPorts(path, ports)
		c.checkHostPorts(path, ports, spec.HostNetwork, hostPorts)
		if spec.HostNetwork {
			c.checkHostNetworkPorts(path, ports)
		}
	}

	// The API server compares the host ports of an init container only with each
	// other, even if the container is a sidecar.
	for i := range spec.InitContainers {
		ports := spec.InitContainers[i].Ports
		path := field.NewPath("initContainers").Index(i).Child("ports")
		c.checkContainerPorts(path, ports)
		c.checkHostPorts(path, ports, spec.HostNetwork, firstUses[socket]{})
	}

	for i := range spec.EphemeralContainers {
		if len(spec.EphemeralContainers[i].Ports) > 0 {
			path := field.NewPath("ephemeralContainers").Index(i).Child("ports")
			c.Add(CodeInvalidPort, path, "an ephemeral container may not have ports; remove them")
		}
	}
	return c.Sorted()
}

// checkContainerPorts checks the ports of one container. Another container of the
// pod may use the same names and numbers.
func (c *checker) checkContainerPorts(list *field.Path, ports []corev1.ContainerPort) {
	names := firstUses[string]{}
	sockets := firstUses[socket]{}
	for i, port := range ports {
		path := list.Index(i)
		if port.Name != "" {
			c.reportInvalidText(path.Child("name"), port.Name, validation.IsValidPortName(port.Name))
			c.checkUniqueName(path, port.Name, names)
		}
		c.checkRequiredNumber(path.Child("containerPort"), port.Name, port.ContainerPort)
		c.checkOptionalNumber(path.Child("hostPort"), port.HostPort)
		c.checkProtocol(path.Child("protocol"), port.Protocol)
		if port.ContainerPort == 0 {
			continue
		}

		used := socket{number: port.ContainerPort, protocol: protocolOrTCP(port.Protocol)}
		first := sockets.earlier(used, path)
		if first != nil {
			c.Add(CodeRepeatedContainerPort, path, "%s is also %d/%s, which server-side apply refuses; keep one of them",
				first, used.number, used.protocol)
		}
	}
}

// checkHostPorts reports the host ports that are already in taken, and adds the others.
func (c *checker) checkHostPorts(list *field.Path, ports []corev1.ContainerPort, hostNetwork bool, taken firstUses[socket]) {
	for i, port := range ports {
		used := socket{address: port.HostIP, number: port.HostPort, protocol: protocolOrTCP(port.Protocol)}
		if hostNetwork && used.number == 0 {
			used.number = port.ContainerPort // the API server's default for a Pod
		}
		if used.number == 0 {
			continue
		}
		path := list.Index(i)
		first := taken.earlier(used, path)
		if first != nil {
			c.Add(CodeRepeatedPort, path.Child("hostPort"), "%s also takes the port %d/%s of the host; change one of them",
				first, used.number, used.protocol)
		}
	}
}

func (c *checker) checkHostNetworkPorts(list *field.Path, ports []corev1.ContainerPort) {
	for i, port := range ports {
		if port.HostPort != 0 && port.HostPort != port.ContainerPort {
			c.Add(CodeInvalidPort, list.Index(i).Child("hostPort"),
				"with hostNetwork, hostPort %d must equal containerPort %d; change it or remove it", port.HostPort, port.ContainerPort)
		}
	}
}
