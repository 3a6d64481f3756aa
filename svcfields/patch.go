package svcfields

import (
	"encoding/json"
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"github.com/noclobber/noclobber/internal/jsonedit"
)

// A patchOperation is one step of a JSON Patch (RFC 6902).
type patchOperation struct {
	Op    string          `json:"op"`
	Path  string          `json:"path"`
	Value json.RawMessage `json:"value,omitempty"`
}

// add returns the operation that sets a member, whether or not it exists.
func add[T any](path string, value T) patchOperation {
	return patchOperation{Op: "add", Path: path, Value: json.RawMessage(jsonedit.Encode(value))}
}

// encodePatch returns the JSON Patch that repeats the fills. Their values are in filled.
func encodePatch(fills []fill, filled *corev1.ServiceSpec) []byte {
	operations := make([]patchOperation, len(fills))
	for i, fill := range fills {
		operations[i] = fill.operation(filled)
	}
	return []byte(jsonedit.Encode(operations))
}

func (f fill) operation(filled *corev1.ServiceSpec) patchOperation {
	switch f.field {
	case classField:
		if filled.LoadBalancerClass == nil {
			return patchOperation{Op: "remove", Path: "/spec/loadBalancerClass"}
		}
		return add("/spec/loadBalancerClass", filled.LoadBalancerClass)
	case clusterIPField:
		return add("/spec/clusterIP", filled.ClusterIP)
	case clusterIPsField:
		return add("/spec/clusterIPs", filled.ClusterIPs)
	case familiesField:
		return add("/spec/ipFamilies", filled.IPFamilies)
	case policyField:
		return add("/spec/ipFamilyPolicy", filled.IPFamilyPolicy)
	case healthPortField:
		return add("/spec/healthCheckNodePort", filled.HealthCheckNodePort)
	default: // nodePortField
		return add(fmt.Sprintf("/spec/ports/%d/nodePort", f.portIndex), filled.Ports[f.portIndex].NodePort)
	}
}
