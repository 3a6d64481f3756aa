package conditions

import (
	"fmt"

	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/utils/ptr"

	"github.com/noclobber/noclobber/albaction/internal/rules"
)

// AWS's limits on a rule's conditions.
const (
	maxConditionValues = 3
	maxRuleValues      = 5
)

// Counts are the numbers of values in a rule, by the conditions that AWS will see.
type Counts struct{ hosts, paths, others, largestOther int }

// Count counts the values of an annotation's conditions.
func Count(conditions []Condition) Counts {
	var counts Counts
	for _, condition := range conditions {
		values, _ := condition.countValues()
		switch condition.Field {
		case FieldHost:
			counts.hosts += values
		case FieldPath:
			counts.paths += values
		default:
			counts.others += values
			counts.largestOther = max(counts.largestOther, values)
		}
	}
	return counts
}

// ExcessAt adds the host and the pattern of a backend's path, and describes a
// limit that the rule is then past. It is empty if the rule is within all limits.
func (c Counts) ExcessAt(backend rules.Backend) string {
	if backend.Host != "" {
		c.hosts++
	}
	if backend.Path.Path != "" {
		c.paths++
		isPrefix := ptr.Deref(backend.Path.PathType, "") == networkingv1.PathTypePrefix
		if isPrefix && backend.Path.Path != "/" {
			c.paths++ // The prefix /a becomes the patterns /a and /a/*.
		}
	}

	largest := max(c.hosts, c.paths, c.largestOther)
	if largest > maxConditionValues {
		return fmt.Sprintf("a condition has %d values and AWS allows %d; use fewer", largest, maxConditionValues)
	}
	total := c.hosts + c.paths + c.others
	if total > maxRuleValues {
		return fmt.Sprintf("the rule has %d condition values, counting its host and path, and AWS allows %d; use fewer", total, maxRuleValues)
	}
	return ""
}

// Refusals lists why the rule for one path of an action would be refused, if it had these conditions.
func Refusals(_ *networkingv1.Ingress, _ rules.ActionKey, conditions []Condition, backend rules.Backend) []string {
	excess := Count(conditions).ExcessAt(backend)
	if excess == "" {
		return nil
	}
	return []string{excess}
}
