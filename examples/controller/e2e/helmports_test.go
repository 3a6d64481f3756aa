package e2e

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/noclobber/noclobber"
	"github.com/noclobber/noclobber/helmports"
	"github.com/noclobber/noclobber/internal/testkit"
)

// rarelyBad picks a bad value once in 20 times, so that many objects have no
// fault or only one.
func rarelyBad[T any](r testkit.Rand, good, bad []T) T {
	if r.OneIn(20) {
		return testkit.Pick(r, bad...)
	}
	return testkit.Pick(r, good...)
}

func genPortNumber(r testkit.Rand) int32 {
	return rarelyBad(r, []int32{1, 53, 80, 65535}, []int32{0, -1, 65536})
}

func genPortProtocol(r testkit.Rand) corev1.Protocol {
	return rarelyBad(r, []corev1.Protocol{"", "", "TCP", "UDP", "SCTP"}, []corev1.Protocol{"udp", "HTTP"})
}

func genContainerWithPorts(r testkit.Rand, name string) corev1.Container {
	container := corev1.Container{Name: name, Image: "shop"}
	for range r.Intn(3) {
		port := corev1.ContainerPort{
			Name:          rarelyBad(r, []string{"", "", "web", "dns", "fifteen-chars-x"}, []string{"Web", "80", "a--b", "sixteen-chars-xx"}),
			ContainerPort: genPortNumber(r),
			Protocol:      genPortProtocol(r),
			HostIP:        testkit.Pick(r, "", "", "", "", "0.0.0.0", "192.0.2.1"),
		}
		port.HostPort = rarelyBad(r, []int32{0, 0, 80, port.ContainerPort}, []int32{-1, 65536})
		container.Ports = append(container.Ports, port)
	}
	return container
}

func genPodWithPorts(r testkit.Rand) *corev1.Pod {
	pod := &corev1.Pod{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Pod"}}
	pod.Name = "generated"
	pod.Spec.HostNetwork = r.OneIn(3)
	for i := range 1 + r.Intn(3) {
		pod.Spec.Containers = append(pod.Spec.Containers, genContainerWithPorts(r, fmt.Sprint("app-", i)))
	}
	for i := range r.Intn(3) {
		container := genContainerWithPorts(r, fmt.Sprint("init-", i))
		if r.OneIn(2) {
			container.RestartPolicy = ptr.To(corev1.ContainerRestartPolicyAlways)
		}
		pod.Spec.InitContainers = append(pod.Spec.InitContainers, container)
	}
	return pod
}

// genRequestedNodePort picks from the band that the server allocates last, so
// the Services of other tests do not hold the number.
func genRequestedNodePort(r testkit.Rand) int32 {
	return rarelyBad(r, []int32{30070, 30071, 30072}, []int32{-1, 29999, 32768, 65536})
}

func genRenderedServicePort(r testkit.Rand, name string) corev1.ServicePort {
	port := corev1.ServicePort{
		Name:     rarelyBad(r, []string{name}, []string{"", "", "web", "Web", "a.b", strings.Repeat("a", 64)}),
		Port:     genPortNumber(r),
		Protocol: genPortProtocol(r),
		TargetPort: rarelyBad(r,
			[]intstr.IntOrString{{}, intstr.FromString(""), intstr.FromString("web"), intstr.FromInt32(8080)},
			[]intstr.IntOrString{intstr.FromString("8080"), intstr.FromString("sixteen-chars-xx"), intstr.FromInt32(65536)}),
	}
	if r.OneIn(3) {
		port.AppProtocol = ptr.To(rarelyBad(r, []string{"HTTP", "kubernetes.io/h2c"}, []string{"", "a b"}))
	}
	return port
}

func genServiceWithPorts(r testkit.Rand) *corev1.Service {
	service := &corev1.Service{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Service"}}
	service.Name = "generated"
	spec := &service.Spec
	spec.Type = testkit.Pick[corev1.ServiceType](r, "", "ClusterIP", "NodePort", "NodePort", "LoadBalancer", "LoadBalancer", "ExternalName")

	nodePortOdds := 8
	switch spec.Type {
	case corev1.ServiceTypeExternalName:
		spec.ExternalName = "example.org"
	case corev1.ServiceTypeNodePort, corev1.ServiceTypeLoadBalancer:
		nodePortOdds = testkit.Pick(r, 1, 2)
	default:
		spec.ClusterIP = testkit.Pick(r, "", corev1.ClusterIPNone)
	}
	if spec.Type == corev1.ServiceTypeLoadBalancer && r.OneIn(3) {
		spec.ExternalTrafficPolicy = corev1.ServiceExternalTrafficPolicyLocal
		spec.HealthCheckNodePort = genRequestedNodePort(r)
	}

	names := []string{"web", "80", "longer-than-a-container-allows"}
	for _, name := range names[:r.Intn(4)] {
		port := genRenderedServicePort(r, name)
		if r.OneIn(nodePortOdds) {
			port.NodePort = genRequestedNodePort(r)
		}
		spec.Ports = append(spec.Ports, port)
	}
	return service
}

func applyServerSide(ctx context.Context, object client.Object) error {
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object)
	if err != nil {
		return err
	}
	manifest := client.ApplyConfigurationFromUnstructured(&unstructured.Unstructured{Object: fields})
	return admin.Apply(ctx, manifest, client.FieldOwner("test"))
}

// requireSameVerdicts requires findings exactly when the server refuses a
// generated object, once for a create and once for a server-side apply.
func requireSameVerdicts[T client.Object](t *testing.T, generate func(testkit.Rand) T, check func(T) []noclobber.Finding) {
	namespace, _ := newNamespace(t, nil)
	accepted := 0
	refusedByCode := map[string]int{}

	testkit.Property(t, "generated", generate, func(fresh func() T) error {
		object := fresh()
		object.SetNamespace(namespace)
		findings := check(object)

		// These are real writes, because a dry run accepts a node port that is out of range.
		applyErr := applyServerSide(t.Context(), object)
		testkit.OK(t, client.IgnoreNotFound(admin.Delete(t.Context(), object)))
		createErr := admin.Create(t.Context(), object)
		testkit.OK(t, client.IgnoreNotFound(admin.Delete(t.Context(), object)))

		applyRefused := len(findings) > 0
		createRefused := false
		for _, found := range findings {
			refusedByCode[found.Code]++
			if found.Code != helmports.CodeRepeatedContainerPort {
				createRefused = true
			}
		}
		if len(findings) == 0 {
			accepted++
		}
		if createRefused != (createErr != nil) || applyRefused != (applyErr != nil) {
			return errors.Join(fmt.Errorf("the server disagrees with the findings %v", findings), createErr, applyErr)
		}
		return nil
	})

	t.Logf("%d objects were accepted; the others had the findings %v", accepted, refusedByCode)
	if accepted == 0 || len(refusedByCode) < 3 {
		t.Error("the generator must give valid objects and each code that the server can confirm")
	}
}

func TestCheckPodSpecAgreesWithTheServer(t *testing.T) {
	requireSameVerdicts(t, genPodWithPorts, func(pod *corev1.Pod) []noclobber.Finding {
		return helmports.CheckPodSpec(&pod.Spec)
	})
}

func TestCheckServiceAgreesWithTheServer(t *testing.T) {
	requireSameVerdicts(t, genServiceWithPorts, func(service *corev1.Service) []noclobber.Finding {
		return helmports.CheckService(service)
	})
}
