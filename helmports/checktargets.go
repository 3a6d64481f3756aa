package helmports

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"
)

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

// checkTargetNames reports a name only if no pod has it. Pods without the name are
// left out of that port's endpoints, and some Services rely on that.
func (c *checker) checkTargetNames(list *field.Path, ports []corev1.ServicePort, pods []*corev1.PodTemplateSpec) {
	if len(pods) == 0 {
		return
	}
	protocolsByName := servedPorts(pods)
	for i, port := range ports {
		name := port.TargetPort.StrVal
		protocol := protocolOrTCP(port.Protocol)
		served := protocolsByName[name]
		// checkTargetPort reports an invalid name.
		isValidName := port.TargetPort.Type == intstr.String && len(validation.IsValidPortName(name)) == 0
		if !isValidName || slices.Contains(served, protocol) {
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
