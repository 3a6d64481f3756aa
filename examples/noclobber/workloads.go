package main

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/noclobber/noclobber/helmports"
)

// A workload is a document that makes pods.
type workload struct {
	doc *document
	pod *corev1.PodTemplateSpec
	// specPath is where the document has the pods' spec.
	specPath string
}

// These are the built-in kinds that make pods, by their API group.
var (
	coreWorkloads  = []string{"Pod", "PodTemplate", "ReplicationController"}
	appsWorkloads  = []string{"Deployment", "StatefulSet", "DaemonSet", "ReplicaSet"}
	batchWorkloads = []string{"Job", "CronJob"}
)

// isWorkload is true for any version of a kind, since the pods' place has never changed.
func isWorkload(d *document) bool {
	switch d.GroupVersionKind().Group {
	case "":
		return slices.Contains(coreWorkloads, d.Kind)
	case "apps", "extensions":
		return slices.Contains(appsWorkloads, d.Kind)
	case "batch":
		return slices.Contains(batchWorkloads, d.Kind)
	default:
		return isRollout(d)
	}
}

// Of a workload, only these are decoded.
type (
	withSpec[T any] struct {
		Metadata metav1.ObjectMeta `json:"metadata"`
		Spec     T                 `json:"spec"`
	}
	withTemplate struct {
		Template corev1.PodTemplateSpec `json:"template"`
	}
	withJobTemplate struct {
		JobTemplate withSpec[withTemplate] `json:"jobTemplate"`
	}
)

// decodeWorkload refuses an unknown field only in a port, because most releases
// of Kubernetes add fields to the rest of a pod.
func decodeWorkload(d *document) (workload, error) {
	isInPort := func(path string) bool { return strings.Contains(path, "].ports[") }
	switch d.Kind {
	case "Pod":
		pod := &corev1.PodTemplateSpec{}
		return workload{d, pod, "spec"}, d.decodePart(pod, isInPort)
	case "PodTemplate":
		top := &withTemplate{}
		return workload{d, &top.Template, "template.spec"}, d.decodePart(top, isInPort)
	case "CronJob":
		top := &withSpec[withJobTemplate]{}
		return workload{d, &top.Spec.JobTemplate.Spec.Template, "spec.jobTemplate.spec.template.spec"}, d.decodePart(top, isInPort)
	default:
		top := &withSpec[withTemplate]{}
		return workload{d, &top.Spec.Template, "spec.template.spec"}, d.decodePart(top, isInPort)
	}
}

// checkPorts checks the ports of the workloads and the Services.
func (v *inventory) checkPorts() []finding {
	var findings []finding
	var podsByLabel index[*corev1.PodTemplateSpec]
	for _, w := range v.workloads {
		for _, f := range about(w.doc, helmports.CheckPodSpec(&w.pod.Spec)) {
			f.Path = w.specPath + "." + f.Path
			findings = append(findings, f)
		}
		for key, value := range w.pod.Labels {
			podsByLabel.add(w.doc.namespace, key+"="+value, w.pod)
		}
	}
	for _, m := range v.services.all {
		pods := podsWithRarestLabel(&podsByLabel, m.object)
		findings = append(findings, about(m.doc, helmports.CheckService(m.object, pods...))...)
	}
	return findings
}

// podsWithRarestLabel returns a short list that has every pod that the Service selects.
func podsWithRarestLabel(podsByLabel *index[*corev1.PodTemplateSpec], service *corev1.Service) []*corev1.PodTemplateSpec {
	rarest := ""
	for key, value := range service.Spec.Selector {
		label := key + "=" + value
		if rarest == "" || podsByLabel.count(service.Namespace, label) < podsByLabel.count(service.Namespace, rarest) {
			rarest = label
		}
	}
	return podsByLabel.find(service.Namespace, rarest)
}
