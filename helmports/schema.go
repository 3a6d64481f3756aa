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

// PingDevops is for a product's services block in Ping Identity's ping-devops
// chart. Its Services are "data", "cluster" and "loadBalancer".
func PingDevops() Schema {
	return Schema{
		ContainerPort: []string{"containerPort"},
		ServicePort:   []string{"servicePort"},
		Reserved:      []string{"annotations", "labels", "clusterServiceAnnotations", "clusterServiceLabels"},
		Services: map[string]ServiceSchema{
			"data":         {Flag: "dataService", Annotations: "annotations", Labels: "labels"},
			"cluster":      {Flag: "clusterService", Annotations: "clusterServiceAnnotations", Labels: "clusterServiceLabels", UseContainerPort: true},
			"loadBalancer": {Flag: "loadBalancerService", UseContainerPort: true},
		},
	}
}

// Kong is for the proxy block of the kong chart. Its Service is "default".
func Kong() Schema {
	s := OpenTelemetryCollector()
	s.Services["default"] = ServiceSchema{Annotations: "annotations", Labels: "labels"}
	return s
}

// OpenTelemetryCollector is for the ports block of the opentelemetry-collector
// chart. Its Service is "default".
func OpenTelemetryCollector() Schema {
	return Schema{
		ContainerPort:  []string{"containerPort"},
		ServicePort:    []string{"servicePort"},
		RequireEnabled: true,
		Services:       map[string]ServiceSchema{"default": {}},
	}
}

// Traefik is for the ports block of the traefik chart. Its Services are
// "default" and any additional ones that are named here.
func Traefik(additionalServices ...string) Schema {
	s := Schema{
		ContainerPort: []string{"containerPort", "port"},
		ServicePort:   []string{"exposedPort", "port"},
		Services:      map[string]ServiceSchema{},
	}
	for _, name := range append([]string{"default"}, additionalServices...) {
		s.Services[name] = ServiceSchema{Flag: "expose." + name}
	}
	return s
}

// BJWS is for a service.<id>.ports block of the bjw-s common chart. Its Service
// is "default".
func BJWS() Schema {
	return Schema{
		ContainerPort: []string{"targetPort", "port"},
		ServicePort:   []string{"port"},
		Protocols:     map[string]corev1.Protocol{"HTTP": corev1.ProtocolTCP, "HTTPS": corev1.ProtocolTCP},
		Services:      map[string]ServiceSchema{"default": {}},
		NamedTargets:  true,
	}
}

// Bitnami is for the containerPorts block of a Bitnami chart. It has no
// Service, since those numbers are in a parallel map.
func Bitnami() Schema { return Schema{Scalars: true, CamelCaseKeys: true} }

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
