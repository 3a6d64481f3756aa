package helmports

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// Schema says how a chart spells its ports. It cannot be guessed: "port" is the
// container's in one chart and the Service's in another.
//
// An entry is a port when its key is not reserved and it has a port field. A
// port with "enabled: false" is off, and "protocol" is TCP unless it is set.
//
// A schema from one of this package's functions also holds rules of its chart
// that no field shows, such as how the chart names its ports. A copy keeps them.
type Schema struct {
	// ContainerPort and ServicePort are field names; the first that is set wins.
	ContainerPort, ServicePort []string
	// Reserved keys are never ports. Neither are the metadata keys of Services.
	Reserved []string
	// RequireEnabled turns off a port without "enabled: true".
	RequireEnabled bool
	// Scalars makes "name: 8080" a port, with that number on both sides.
	Scalars bool
	// Protocols maps the chart's own protocol names to Kubernetes'. Case is ignored.
	Protocols map[string]corev1.Protocol
	// Services describes the chart's Services, under the names that Block uses.
	Services map[string]ServiceSchema
	// NamedTargets lets a ContainerPort field hold the name of a port that is
	// declared elsewhere. Such an entry gives no container port.
	NamedTargets bool
	// CamelCaseKeys turns a key such as amqpTls into the port name amqp-tls.
	CamelCaseKeys bool

	// chart is nil in a schema that the caller wrote.
	chart chart
}

// A chart holds what one chart's templates do beyond the exported fields of its
// Schema. Each chart is in a file of its own.
type chart interface {
	readPorts(p *parser, block map[string]any) []port
}

// ServiceSchema describes one of the Services that a chart renders from a block.
type ServiceSchema struct {
	// Flag is the entry's field that selects it, with dots for nesting, such as
	// expose.default. If it is empty, all ports are selected.
	Flag string
	// Annotations and Labels are keys of the block.
	Annotations, Labels string
	// UseContainerPort exposes the container's number instead of the Service's.
	UseContainerPort bool
}

var wordStart = regexp.MustCompile(`([a-z0-9])([A-Z])`)

func (s Schema) portName(key string) string {
	if !s.CamelCaseKeys {
		return key
	}
	return strings.ToLower(wordStart.ReplaceAllString(key, "$1-$2"))
}

// portFields lists the fields that make an entry a port.
func (s Schema) portFields() []string {
	return slices.Concat(s.ContainerPort, s.ServicePort)
}

// knownFields lists the fields of a port that the schema reads.
func (s Schema) knownFields() []string {
	names := append([]string{enabledField, protocolField}, s.portFields()...)
	for _, serviceName := range slices.Sorted(maps.Keys(s.Services)) {
		outermost, _, _ := strings.Cut(s.Services[serviceName].Flag, ".")
		if outermost != "" {
			names = append(names, outermost)
		}
	}
	return names
}

// metadataKeys lists the keys of the block that hold a Service's metadata.
func (s Schema) metadataKeys() []string {
	var keys []string
	for _, service := range s.Services {
		if service.Annotations != "" {
			keys = append(keys, service.Annotations)
		}
		if service.Labels != "" {
			keys = append(keys, service.Labels)
		}
	}
	slices.Sort(keys)
	return keys
}
