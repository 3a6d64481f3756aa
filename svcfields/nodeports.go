package svcfields

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// A socket is a node port with its protocol. Two ports may share a number if
// their protocols differ.
type socket struct {
	number   int32
	protocol corev1.Protocol
}

func protocolOf(port *corev1.ServicePort) corev1.Protocol {
	return cmp.Or(port.Protocol, corev1.ProtocolTCP)
}

// fillNodePorts gives each port that omits its node port the one of the stored
// port that it matches. If two ports would get one socket, the better match wins.
func (p *preserver) fillNodePorts() {
	if !allocatesNodePorts(p.updated) {
		return
	}
	ports := p.updated.Ports
	inUse := make(map[socket]bool, len(ports))
	for i := range ports {
		if ports[i].NodePort != 0 {
			inUse[socket{ports[i].NodePort, protocolOf(&ports[i])}] = true
		}
	}

	filled := make([]int, 0, len(ports))
	for _, match := range matchPorts(p.stored.Ports, ports) {
		port := &ports[match.updated]
		wanted := socket{p.stored.Ports[match.stored].NodePort, protocolOf(port)}
		if port.NodePort != 0 || wanted.number == 0 || inUse[wanted] {
			continue
		}
		port.NodePort = wanted.number
		inUse[wanted] = true
		filled = append(filled, match.updated)
	}

	slices.Sort(filled)
	for _, index := range filled {
		p.fills = append(p.fills, fill{field: nodePortField, portIndex: index})
	}
}

// A portMatch holds the indexes of one port in the stored and the updated list.
type portMatch struct {
	stored  int
	updated int
}

// A portKey holds the parts of a port that a rule looks up.
type portKey struct {
	name     string
	number   int32
	protocol corev1.Protocol
}

func byName(port *corev1.ServicePort) portKey {
	return portKey{name: port.Name}
}

func byNumberAndProtocol(port *corev1.ServicePort) portKey {
	return portKey{number: port.Port, protocol: protocolOf(port)}
}

// matchRules are the ways to match ports, the best one first.
var matchRules = []struct {
	keyOf             func(*corev1.ServicePort) portKey
	needsSameProtocol bool
}{
	{keyOf: byName, needsSameProtocol: true},
	{keyOf: byName},
	{keyOf: byNumberAndProtocol},
}

// matchPorts pairs ports one to one, and returns the best matches first.
func matchPorts(stored, updated []corev1.ServicePort) []portMatch {
	matches := make([]portMatch, 0, len(updated))
	storedIsMatched := make([]bool, len(stored))
	updatedIsMatched := make([]bool, len(updated))
	for _, rule := range matchRules {
		if len(matches) == len(updated) {
			break
		}
		storedIndexes := make(map[portKey]int, len(stored))
		for i := range stored {
			storedIndexes[rule.keyOf(&stored[i])] = i
		}
		for i := range updated {
			storedIndex, found := storedIndexes[rule.keyOf(&updated[i])]
			if !found || storedIsMatched[storedIndex] || updatedIsMatched[i] {
				continue
			}
			if rule.needsSameProtocol && protocolOf(&stored[storedIndex]) != protocolOf(&updated[i]) {
				continue
			}
			storedIsMatched[storedIndex] = true
			updatedIsMatched[i] = true
			matches = append(matches, portMatch{stored: storedIndex, updated: i})
		}
	}
	return matches
}
