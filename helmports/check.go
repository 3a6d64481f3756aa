package helmports

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/noclobber/noclobber/internal/finding"
)

// The codes of the findings of [CheckPodSpec] and [CheckService].
const (
	// CodeInvalidPort is a port whose number, name or protocol is missing, or is
	// one that the API server refuses.
	CodeInvalidPort = "invalid-port"
	// CodeRepeatedPort is a port name, Service port, host port or node port that
	// is used twice, which the API server refuses.
	CodeRepeatedPort = "repeated-port"
	// CodeRepeatedContainerPort is a number and protocol that one container lists
	// twice. Server-side apply refuses it. Other writes only get a warning.
	CodeRepeatedContainerPort = "repeated-container-port"
	// CodeNodePortRange is a node port outside 30000 to 32767. The API server
	// refuses it, unless the cluster was set up with another range.
	CodeNodePortRange = "node-port-range"
	// CodeUnknownTargetPort is a named targetPort that none of the Service's pods
	// has. The API server accepts it, and the port gets no endpoints.
	CodeUnknownTargetPort = "unknown-target-port"
)

// A checker collects the findings of one pod spec or Service.
type checker struct {
	finding.List
}

// A socket is what two ports may not share. Only a host port has an address.
type socket struct {
	address  string
	number   int32
	protocol corev1.Protocol
}

// firstUses remembers which port was the first to use a name or a socket.
type firstUses[K comparable] map[K]*field.Path

// earlier returns the port that used key before. If there is none, it returns
// nil and remembers port as the first.
func (uses firstUses[K]) earlier(key K, port *field.Path) *field.Path {
	first := uses[key]
	if first == nil {
		uses[key] = port
	}
	return first
}

func isPortNumber(number int32) bool {
	return len(validation.IsValidPortNum(int(number))) == 0
}

func isProtocol(protocol corev1.Protocol) bool {
	return slices.Contains([]corev1.Protocol{corev1.ProtocolTCP, corev1.ProtocolUDP, corev1.ProtocolSCTP}, protocol)
}

// protocolOrTCP fills in the API server's default.
func protocolOrTCP(protocol corev1.Protocol) corev1.Protocol {
	return cmp.Or(protocol, corev1.ProtocolTCP)
}

func (c *checker) checkRequiredNumber(path *field.Path, portName string, number int32) {
	if number != 0 {
		c.checkOptionalNumber(path, number)
		return
	}
	if portName == "" {
		c.Add(CodeInvalidPort, path, "the port has no number; set one from 1 to 65535, or remove the port")
		return
	}
	c.Add(CodeInvalidPort, path, "the port %q has no number; set one from 1 to 65535, or, if the chart "+
		"took metadata or a setting for a port, move that key away from the ports in the values", portName)
}

func (c *checker) checkOptionalNumber(path *field.Path, number int32) {
	if number != 0 && !isPortNumber(number) {
		c.Add(CodeInvalidPort, path, "%d is not a port number; use one from 1 to 65535", number)
	}
}

func (c *checker) checkProtocol(path *field.Path, protocol corev1.Protocol) {
	if !isProtocol(protocolOrTCP(protocol)) {
		c.Add(CodeInvalidPort, path, "the protocol %q is refused; write TCP, UDP or SCTP, in capitals", protocol)
	}
}

// reportInvalidText adds a finding if apimachinery's validation gave reasons to refuse the text.
func (c *checker) reportInvalidText(path *field.Path, text string, reasons []string) {
	if len(reasons) > 0 {
		c.Add(CodeInvalidPort, path, "%q is refused; change it: %s", text, strings.Join(reasons, "; "))
	}
}

func (c *checker) checkUniqueName(port *field.Path, name string, names firstUses[string]) {
	first := names.earlier(name, port)
	if first != nil {
		c.Add(CodeRepeatedPort, port.Child("name"), "%s is also named %q; rename one of them", first, name)
	}
}
