package check

import (
	"github.com/noclobber/noclobber/albaction/internal/conditions"
	"github.com/noclobber/noclobber/internal/fault"
)

// checkConditions checks the conditions under key, which apply to the backends called name.
func (c *checker) checkConditions(key, name string) {
	path := fault.Annotation(key)
	list, err := conditions.Read(c.ing.Annotations, key)
	c.findings.AddErrors(CodeInvalidConditions, err)
	for i, condition := range list {
		if !condition.IsKnown() {
			c.findings.Add(CodeDroppedCondition, path.Index(i),
				"the field %q is unknown, so the condition is dropped and the rule is wider; correct it", condition.Field)
		}
	}
	for _, refused := range conditions.ValueFaults(list) {
		c.findings.Add(CodeAWSLimit, path.Index(refused.Index), "%s", refused.Reason)
	}

	counts := conditions.Count(list)
	hasPath := false
	for _, backend := range c.backends[name] {
		if backend.Path == nil {
			continue
		}
		hasPath = true
		for _, excess := range counts.FaultsAt(backend, conditions.GlobPaths).Limits {
			c.findings.Add(CodeAWSLimit, backend.Field(), "with %s, %s", key, excess)
		}
	}
	if !hasPath && len(list) > 0 {
		c.findings.Add(CodeDroppedCondition, path, "no path names %q, so the conditions have no effect; add a path or remove them", name)
	}
}
