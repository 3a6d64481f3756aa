package helmports

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/noclobber/noclobber/internal/fault"
)

// A listener is a socket in one place, such as the container or one Service.
type listener struct {
	place string
	socket
}

// claim gives the listener to key. If another key has it, claim returns that key.
func (p *parser) claim(wanted listener, key string) (holder string, taken bool) {
	holder, taken = p.keyByListener[wanted]
	if !taken {
		p.keyByListener[wanted] = key
	}
	return holder, taken
}

// claimOrFail is claim for a listener that Kubernetes refuses to see twice.
func (p *parser) claimOrFail(wanted listener, key string) {
	holder, taken := p.claim(wanted, key)
	if taken {
		repeat := field.Duplicate(field.NewPath(key), fmt.Sprintf("%d/%s", wanted.number, wanted.protocol))
		repeat.Detail = fmt.Sprintf("%q has the same port on %s; change one of them", holder, wanted.place)
		p.fail(repeat)
	}
}

// addPorts adds the ports to the block in the order of their names.
func (p *parser) addPorts(ports []port) {
	slices.SortStableFunc(ports, func(a, b port) int { return strings.Compare(a.container.Name, b.container.Name) })
	for i, current := range ports {
		name := current.container.Name
		if i > 0 && name == ports[i-1].container.Name {
			p.fail(fault.Invalid(field.NewPath(current.key), "%q also gives the port name %s; keep one", ports[i-1].key, name))
		}
		p.addPort(current)
	}
}

func (p *parser) addPort(added port) {
	switch {
	case added.container.ContainerPort != 0:
		p.checkName(added.key, added.container.Name, validation.IsValidPortName)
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
	holder, taken := p.claim(listener{"the container", used}, added.key)
	if taken {
		p.warn(added.key, "container port %d/%s is also that of %q", used.number, used.protocol, holder)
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
	p.claimOrFail(listener{place, socket{number: servicePort.Port, protocol: servicePort.Protocol}}, added.key)

	service := p.block.Services[serviceName]
	service.Ports = append(service.Ports, servicePort)
	p.block.Services[serviceName] = service
}
