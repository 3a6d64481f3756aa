package helmports

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/noclobber/noclobber/internal/fault"
)

// A binding is a socket in one place, such as the container or one Service.
type binding struct {
	place string
	socket
}

// claim gives the binding to key. If another key has it, claim returns that key.
func (p *parser) claim(wanted binding, key string) (holder string, taken bool) {
	holder, taken = p.keyByBinding[wanted]
	if !taken {
		p.keyByBinding[wanted] = key
	}
	return holder, taken
}

// claimOrFail is claim for a binding that Kubernetes refuses to see twice.
func (p *parser) claimOrFail(wanted binding, key string) {
	holder, taken := p.claim(wanted, key)
	// An entry claims its node port once for each of its Services.
	if taken && holder != key {
		repeat := field.Duplicate(field.NewPath(key), fmt.Sprintf("%d/%s", wanted.number, wanted.protocol))
		repeat.Detail = fmt.Sprintf("%q has the same port on %s; change one of them", holder, wanted.place)
		p.fail(repeat)
	}
}

// A nodePortUse is the first entry with some node port, and its Service port.
type nodePortUse struct {
	key    string
	number int32
}

// claimNodePort lets a TCP and a UDP port share a node port. If their Service
// ports differ, it warns: Kubernetes accepts that in an update, but not in a new Service.
func (p *parser) claimNodePort(wanted corev1.ServicePort, key string) {
	p.claimOrFail(binding{"the nodes", socket{number: wanted.NodePort, protocol: wanted.Protocol}}, key)
	first, taken := p.nodePortUses[wanted.NodePort]
	if !taken {
		p.nodePortUses[wanted.NodePort] = nodePortUse{key: key, number: wanted.Port}
	} else if first.number != wanted.Port {
		p.warn(key, "%q has the node port %d for another Service port, which Kubernetes refuses on a new Service", first.key, wanted.NodePort)
	}
}

// addPorts adds the ports to the block in the order of their names.
func (p *parser) addPorts(ports []port) {
	slices.SortStableFunc(ports, func(a, b port) int { return strings.Compare(a.container.Name, b.container.Name) })
	for i, current := range ports {
		name := current.container.Name
		if i > 0 && name != "" && name == ports[i-1].container.Name {
			p.fail(fault.Invalid(field.NewPath(current.key), "%q also gives the port name %s; keep one", ports[i-1].key, name))
		}
		p.addPort(current)
	}
}

func (p *parser) addPort(added port) {
	switch {
	case added.container.ContainerPort != 0:
		if !added.isUnnamed {
			p.checkName(added.key, added.container.Name, validation.IsValidPortName)
		}
		p.addContainerPort(added)
	case len(added.serviceNames) > 0:
		p.checkName(added.key, added.service.Name, validation.IsDNS1123Label)
	default:
		p.skip(added.key, "it has no container port, and no Service selects it")
	}
	for _, name := range added.serviceNames {
		p.addServicePort(name, added)
	}
}

func (p *parser) checkName(key, name string, validate func(string) []string) {
	reasons := validate(name)
	if len(reasons) > 0 {
		p.fail(field.Invalid(field.NewPath(key), name, "not a valid port name; rename it: "+strings.Join(reasons, "; ")))
	}
}

func (p *parser) addContainerPort(added port) {
	container := added.container
	p.block.ContainerPorts = append(p.block.ContainerPorts, container)

	used := socket{number: container.ContainerPort, protocol: container.Protocol}
	holder, taken := p.claim(binding{"the container", used}, added.key)
	if taken {
		p.warn(added.key, "container port %d/%s is also that of %q", used.number, used.protocol, holder)
	}
	if container.HostPort != 0 {
		onHost := socket{address: container.HostIP, number: container.HostPort, protocol: container.Protocol}
		p.claimOrFail(binding{"the host", onHost}, added.key)
	}
}

func (p *parser) addServicePort(serviceName string, added port) {
	servicePort := added.service
	numberFields := p.schema.ServicePort
	if p.schema.Services[serviceName].UseContainerPort || len(numberFields) == 0 {
		servicePort.Port = added.container.ContainerPort
		numberFields = p.schema.ContainerPort
	}
	place := fmt.Sprintf("the %q Service", serviceName)
	if servicePort.Port == 0 {
		path := field.NewPath(added.key, strings.Join(numberFields, " or "))
		p.fail(field.Required(path, place+" needs this port; set it"))
		return
	}
	p.claimOrFail(binding{place, socket{number: servicePort.Port, protocol: servicePort.Protocol}}, added.key)
	if servicePort.NodePort != 0 {
		p.claimNodePort(servicePort, added.key)
	}

	service := p.block.Services[serviceName]
	service.Ports = append(service.Ports, servicePort)
	p.block.Services[serviceName] = service
}
