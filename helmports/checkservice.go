package helmports

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/noclobber/noclobber"
	"github.com/noclobber/noclobber/internal/fault"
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
	c.checkServicePorts(list, svc.Spec.Ports)
	c.checkNodePorts(list, &svc.Spec)
	// A Service with a UID is stored, so its cluster has already granted its node ports.
	if svc.UID == "" {
		c.checkNodePortRequests(list, &svc.Spec)
	}
	c.checkTargetNames(list, svc.Spec.Ports, selectedPods(svc, pods))
	return c.Sorted()
}

func (c *checker) checkServicePorts(list *field.Path, ports []corev1.ServicePort) {
	names := firstUses[string]{}
	sockets := firstUses[socket]{}
	for i, port := range ports {
		path := list.Index(i)
		if port.Name != "" {
			c.reportInvalidText(path.Child("name"), port.Name, validation.IsDNS1123Label(port.Name))
			c.checkUniqueName(path, port.Name, names)
		} else if len(ports) > 1 {
			c.Add(CodeInvalidPort, path.Child("name"), "the Service has several ports, so each needs a name; add one")
		}
		c.checkRequiredNumber(path.Child("port"), port.Name, port.Port)
		c.checkProtocol(path.Child("protocol"), port.Protocol)
		c.checkTargetPort(path.Child("targetPort"), port.TargetPort)
		if port.AppProtocol != nil {
			c.reportInvalidText(path.Child("appProtocol"), *port.AppProtocol, validation.IsQualifiedName(*port.AppProtocol))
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

// checkTargetPort accepts 0 and "", for which the API server fills in the Service's port.
func (c *checker) checkTargetPort(path *field.Path, target intstr.IntOrString) {
	switch {
	case target.Type == intstr.Int:
		c.checkOptionalNumber(path, target.IntVal)
	case isDecimal(target.StrVal):
		c.Add(CodeInvalidPort, path, "%q is read as a port's name, which needs a letter; remove the quotes", target.StrVal)
	case target.StrVal != "":
		c.reportInvalidText(path, target.StrVal, validation.IsValidPortName(target.StrVal))
	}
}
