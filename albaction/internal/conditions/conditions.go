// Package conditions reads and extends the annotation that says what a rule
// matches. It knows nothing of owners.
package conditions

import (
	"encoding/json"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/noclobber/noclobber/internal/fault"
)

// The values of Condition.Field that the load balancer controller knows.
const (
	FieldHost     = "host-header"
	FieldHeader   = "http-header"
	FieldMethod   = "http-request-method"
	FieldPath     = "path-pattern"
	FieldSourceIP = "source-ip"
	FieldQuery    = "query-string"
)

// Condition is one entry of a conditions annotation.
type Condition struct {
	Field    string      `json:"field"`
	Host     *Match      `json:"hostHeaderConfig,omitempty"`
	Header   *Match      `json:"httpHeaderConfig,omitempty"`
	Method   *Match      `json:"httpRequestMethodConfig,omitempty"`
	Path     *Match      `json:"pathPatternConfig,omitempty"`
	SourceIP *Match      `json:"sourceIPConfig,omitempty"`
	Query    *QueryMatch `json:"queryStringConfig,omitempty"`
}

// Match is the config of any condition but a query string's.
type Match struct {
	HeaderName  string   `json:"httpHeaderName,omitempty"`
	Values      []string `json:"values"`
	RegexValues []string `json:"regexValues,omitempty"`
}

// QueryMatch is the config of a query-string condition.
type QueryMatch struct {
	Values []struct{ Key, Value string }
}

func (m *Match) countValues() int {
	if m == nil {
		return 0
	}
	return len(m.Values) + len(m.RegexValues)
}

// IsKnown is false for a condition that the load balancer controller drops.
func (c Condition) IsKnown() bool {
	_, known := c.countValues()
	return known
}

func (c Condition) countValues() (count int, known bool) {
	switch c.Field {
	case FieldHost:
		return c.Host.countValues(), true
	case FieldHeader:
		return c.Header.countValues(), true
	case FieldMethod:
		return c.Method.countValues(), true
	case FieldPath:
		return c.Path.countValues(), true
	case FieldSourceIP:
		return c.SourceIP.countValues(), true
	case FieldQuery:
		if c.Query == nil {
			return 0, true
		}
		return len(c.Query.Values), true
	default:
		return 0, false
	}
}

// Read returns the conditions under key, or none if there is no such
// annotation. It refuses what the load balancer controller would.
func Read(annotations map[string]string, key string) ([]Condition, error) {
	text, exists := annotations[key]
	if !exists {
		return nil, nil
	}
	var conditions []Condition
	err := json.Unmarshal([]byte(text), &conditions)
	if err != nil {
		return nil, fault.Invalid(fault.Annotation(key), "not a JSON array of conditions (%v); correct or remove the annotation", err)
	}
	for i, condition := range conditions {
		count, known := condition.countValues()
		if known && count == 0 {
			return nil, field.Required(fault.Annotation(key).Index(i), "give the "+condition.Field+" condition its config, with values")
		}
	}
	return conditions, nil
}
