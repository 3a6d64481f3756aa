package helmports

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/noclobber/noclobber/internal/fault"
)

// A port is what one entry of the block gives the container and the Services.
// A number is 0 if the entry does not set it.
type port struct {
	key       string
	container corev1.ContainerPort
	service   corev1.ServicePort
	// serviceNames lists the Services that select the port.
	serviceNames []string
	// isUnnamed tells a port that has no name on purpose from one with an empty key.
	isUnnamed bool
}

func newPort(key, name string, protocol corev1.Protocol) port {
	return port{
		key:       key,
		container: corev1.ContainerPort{Name: name, Protocol: protocol},
		service:   corev1.ServicePort{Name: name, Protocol: protocol},
	}
}

// readEntries calls read for each entry of the block that is a port and is turned on.
func (p *parser) readEntries(block map[string]any, read func(entry) []port) []port {
	return p.readValues(block, func(key string, value any) []port {
		return p.readEntry(key, value, read)
	})
}

// readValues calls read for each value of the block that could hold ports. It
// leaves out the ports of a value with a fault, so that one fault gives one error.
func (p *parser) readValues(block map[string]any, read func(key string, value any) []port) []port {
	var ports []port
	for _, key := range slices.Sorted(maps.Keys(block)) {
		value := block[key]
		switch {
		case slices.Contains(p.metadataKeys, key):
			// addMetadata reads this key.
		case slices.Contains(p.schema.Reserved, key):
			p.skip(key, "the key is reserved")
		case value == nil:
			p.skip(key, "it is null")
		default:
			faultsBefore := len(p.errs)
			found := read(key, value)
			if len(p.errs) == faultsBefore {
				ports = append(ports, found...)
			}
		}
	}
	return ports
}

// readEntry calls read if the value is a port that is turned on. Otherwise it
// records why the value is left out.
func (p *parser) readEntry(key string, value any, read func(entry) []port) []port {
	if p.schema.Scalars && isScalarPort(value) {
		return []port{p.scalarPort(key, value)}
	}
	if !isMap(value) {
		p.skip(key, "it is a setting")
		return nil
	}
	e := p.newEntry(key, p.readMap(field.NewPath(key), value))
	if e.fields == nil {
		return nil
	}
	if !e.hasAny(p.portFields) {
		e.skipAsNoPort()
		return nil
	}
	e.checkSpelling(p.knownFields...)
	needsFlag := p.schema.RequireEnabled || e.fields[enabledField] != nil
	if needsFlag && !e.flag(enabledField) {
		p.skip(key, "it is not enabled")
		return nil
	}
	return read(e)
}

// isScalarPort reports whether a value is meant as a port number.
func isScalarPort(value any) bool {
	_, isString := asString(value)
	_, isBool := asBool(value)
	return !isBool && (isString || isNumber(value))
}

func (p *parser) scalarPort(key string, value any) port {
	e := p.newEntry(key, nil)
	number := p.portNumber(e.path, value)
	result := newPort(key, p.schema.portName(key), corev1.ProtocolTCP)
	result.container.ContainerPort = number
	result.service.Port = number
	result.service.TargetPort = intstr.FromInt32(number)
	result.serviceNames = e.selectedServices()
	return result
}

// skipAsNoPort skips an entry without a port field, and reports the signs that
// it was meant as a port or as metadata.
func (e entry) skipAsNoPort() {
	e.checkSpelling(e.portFields...)
	meant := misspelling(e.key, e.metadataKeys)
	if meant != "" {
		e.fail(fault.Invalid(e.path, "the chart ignores this misspelt key; write %s", meant))
	}
	for _, name := range e.serviceNames {
		flag := e.schema.Services[name].Flag
		if isTrue(e.fields[flag]) {
			e.warn(e.key, "it sets %s but has no port field", flag)
		}
	}
	e.skip(e.key, "it has no port field")
}

// plainPorts reads an entry of a schema that has no chart.
func (e entry) plainPorts() []port {
	return []port{e.port()}
}

// port reads the fields that the schema names.
func (e entry) port() port {
	result := newPort(e.key, e.schema.portName(e.key), e.protocol())
	result.serviceNames = e.selectedServices()

	serviceField, hasServicePort := firstSet(e.fields, e.schema.ServicePort)
	if hasServicePort {
		result.service.Port = e.number(serviceField)
	}

	containerField, hasContainerPort := firstSet(e.fields, e.schema.ContainerPort)
	switch {
	case !hasContainerPort:
		result.service.TargetPort = intstr.FromInt32(result.service.Port)
	case e.isNamedTarget(containerField):
		name, _ := asString(e.fields[containerField])
		result.service.TargetPort = intstr.FromString(name)
	default:
		result.container.ContainerPort = e.number(containerField)
		result.service.TargetPort = intstr.FromInt32(result.container.ContainerPort)
	}
	return result
}

// isNamedTarget reports whether a field holds the name of a container port. A
// field that also gives the Service's number cannot.
func (e entry) isNamedTarget(name string) bool {
	if !e.schema.NamedTargets || slices.Contains(e.schema.ServicePort, name) {
		return false
	}
	text, _ := asString(e.fields[name])
	return len(validation.IsValidPortName(text)) == 0
}

func (e entry) selectedServices() []string {
	var names []string
	for _, name := range e.serviceNames {
		flag := e.schema.Services[name].Flag
		if flag == "" || e.flag(flag) {
			names = append(names, name)
		}
	}
	return names
}
