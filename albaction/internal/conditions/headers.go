package conditions

import (
	"maps"
	"slices"
	"strings"
	"unicode"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/noclobber/noclobber/internal/fault"
)

// AWS's limits on a header's name.
const (
	maxHeaderName = 40
	// headerPunctuation is what RFC 7230 allows in a name, without AWS's wildcard.
	headerPunctuation = "!#$%&'+-.^_`|~"
)

// ForHeaders returns a condition for each header, sorted by name.
func ForHeaders(headers map[string][]string) []Condition {
	var conditions []Condition
	for _, name := range slices.Sorted(maps.Keys(headers)) {
		conditions = append(conditions, Condition{Field: FieldHeader, Header: &Match{HeaderName: name, Values: headers[name]}})
	}
	return conditions
}

// ValidateHeaders checks the headers of a header route.
func ValidateHeaders(headers map[string][]string) []error {
	path := field.NewPath("headers")
	if len(headers) == 0 {
		return []error{field.Required(path, "name at least one header, or the route would take all traffic")}
	}
	spellings := map[string]int{}
	for name := range headers {
		spellings[strings.ToLower(name)]++
	}

	var errs []error
	for name, values := range headers {
		if spellings[strings.ToLower(name)] > 1 {
			errs = append(errs, fault.Invalid(path.Key(name), "header names ignore case; list this one once"))
		}
		if len(values) == 0 || len(values) > maxRuleValues {
			errs = append(errs, field.Invalid(path.Key(name), len(values), "give a header 1 to 5 values"))
		}
		for _, reason := range headerFaults(name, values) {
			errs = append(errs, fault.Invalid(path.Key(name), "%s", reason))
		}
	}
	return errs
}

// headerFaults lists why AWS would refuse a header condition.
func headerFaults(name string, values []string) []string {
	var reasons []string
	if name == "" || len(name) > maxHeaderName || strings.ContainsFunc(name, isForbiddenInName) {
		reasons = append(reasons, "use a header name of 1 to 40 letters, digits and "+headerPunctuation)
	}
	if strings.EqualFold(name, "Host") {
		reasons = append(reasons, "AWS does not match Host as a header; use the rule's host")
	}
	if slices.ContainsFunc(values, isInvalidValue) {
		reasons = append(reasons, "use header values of 1 to 128 characters, in UTF-8 and without control characters")
	}
	return reasons
}

func isForbiddenInName(r rune) bool {
	isAllowed := unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune(headerPunctuation, r)
	return r > unicode.MaxASCII || !isAllowed
}
