package check

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/noclobber/noclobber/albaction/internal/forward"
	"github.com/noclobber/noclobber/albaction/internal/rules"
)

// checkServices checks what an action's groups need of their Services.
func (c *checker) checkServices(key rules.ActionKey, action *forward.Action) {
	for i, group := range action.Groups {
		if group.Service == "" {
			continue
		}
		path := action.GroupsPath().Index(i)
		c.checkServiceExists(path, group.Backend)
		if len(action.Groups) > 1 {
			c.checkStickiness(action, key.Prefix(), group.Service)
			c.checkAuth(path, key.Prefix(), group.Service)
		}
	}
}

func (c *checker) checkServiceExists(path *field.Path, backend forward.Backend) {
	const harm = "which can stop the whole IngressGroup, even at weight 0"
	isImpossibleName := len(validation.IsDNS1123Label(backend.Service)) > 0
	service := c.services.Get(backend.Service)
	if service == nil {
		if c.services.Lacks(backend.Service) || isImpossibleName {
			c.findings.Add(CodeMissingService, path, "there is no Service %q, %s; create it or remove the group", backend.Service, harm)
		}
		return
	}

	hasPort := slices.ContainsFunc(service.Spec.Ports, func(port corev1.ServicePort) bool {
		return backend.Port == intstr.FromInt32(port.Port) || backend.Port == intstr.FromString(port.Name)
	})
	if len(service.Spec.Ports) > 0 && !hasPort {
		c.findings.Add(CodeMissingService, path, "Service %q has no port %s, %s; use one of its ports", backend.Service, backend.Port.String(), harm)
	}
}

func (c *checker) checkStickiness(action *forward.Action, prefix, service string) {
	key := prefix + "/target-group-attributes"
	// A Service's string replaces the Ingress's whole string.
	attributes, isOnService := c.services.Annotations(service)[key]
	if !isOnService {
		attributes = c.ing.Annotations[key]
	}
	targetsAreSticky := false
	for pair := range strings.SplitSeq(attributes, ",") {
		name, value, _ := strings.Cut(pair, "=")
		if strings.TrimSpace(name) == "stickiness.enabled" {
			targetsAreSticky = strings.EqualFold(strings.TrimSpace(value), "true")
		}
	}
	if targetsAreSticky && !action.Sticky.Enabled {
		c.findings.Add(CodeStickinessRequired, action.StickyPath(),
			"target-group-attributes makes targets sticky, so AWS refuses several groups without group stickiness; enable it with a duration")
	}
}

func (c *checker) checkAuth(path *field.Path, prefix, service string) {
	onService := c.services.Annotations(service)
	authType, isOnService := onService[prefix+"/auth-type"]
	if !isOnService {
		authType = c.ing.Annotations[prefix+"/auth-type"]
	}
	if authType == "" || authType == "none" {
		return
	}
	for key, value := range onService {
		if strings.HasPrefix(key, prefix+"/auth-") && c.ing.Annotations[key] != value {
			c.findings.Add(CodeAuthDisabled, path,
				"the auth annotations of Service %q do not apply while the action has several groups; move them to the Ingress", service)
			return
		}
	}
}
