package conditions

import (
	"net/netip"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// maxValueLength is AWS's limit on a host, a path, a regex and any other value.
const maxValueLength = 128

// A ValueFault is why AWS refuses one condition, on whatever path.
type ValueFault struct {
	// Index is the condition's place in its list.
	Index  int
	Reason string
}

// ValueFaults lists what AWS refuses in conditions that [Read] has accepted. The
// limits are those of the API reference of Elastic Load Balancing.
func ValueFaults(conditions []Condition) []ValueFault {
	var faults []ValueFault
	seen := map[string]bool{}
	for i := range conditions {
		condition := &conditions[i]
		reasons := condition.plainValueFaults()
		for _, regex := range condition.match().RegexValues {
			reasons = append(reasons, regexFaults(regex)...)
		}
		// The load balancer controller merges the host and path conditions, but not these.
		if condition.Field == FieldSourceIP || condition.Field == FieldMethod {
			if seen[condition.Field] {
				reasons = append(reasons, "AWS allows one "+condition.Field+" condition in a rule; put all values in the first")
			}
			seen[condition.Field] = true
		}
		for _, reason := range reasons {
			faults = append(faults, ValueFault{Index: i, Reason: reason})
		}
	}
	return faults
}

func (c *Condition) plainValueFaults() []string {
	match := c.match()
	switch {
	case c.Field == FieldHeader:
		return headerFaults(match.HeaderName, match.Values)
	case c.Field == FieldSourceIP && slices.ContainsFunc(match.Values, isInvalidCIDR):
		return []string{"write each source address in CIDR form, such as 192.0.2.1/32"}
	case c.Field == FieldMethod && slices.ContainsFunc(match.Values, isInvalidMethod):
		return []string{"write each method as 1 to 40 capital letters, hyphens and underscores, such as GET"}
	case slices.ContainsFunc(match.Values, isInvalidValue) || slices.ContainsFunc(c.pairs(), isInvalidPair):
		return []string{"use values of 1 to 128 characters, without control characters"}
	default:
		return nil
	}
}

// regexFaults lists why AWS would refuse a regular expression in a condition or a path.
func regexFaults(regex string) []string {
	if isInvalidValue(regex) {
		return []string{"use a regex of 1 to 128 characters, without control characters"}
	}
	if !lookaround.MatchString(regex) {
		return nil
	}
	// Go has no lookaround either. If it can parse the regex, those characters are literal.
	_, err := syntax.Parse(regex, syntax.Perl)
	if err != nil {
		return []string{"AWS supports no lookahead or lookbehind in a regex; write it without"}
	}
	return nil
}

var (
	lookaround = regexp.MustCompile(`\(\?<?[=!]`)
	methodName = regexp.MustCompile(`^[A-Z_-]{1,40}$`)
)

func isInvalidValue(value string) bool {
	length := utf8.RuneCountInString(value)
	return length == 0 || length > maxValueLength || !utf8.ValidString(value) || strings.ContainsFunc(value, unicode.IsControl)
}

func isInvalidPair(pair QueryPair) bool {
	return isInvalidValue(pair.Value) || (pair.Key != "" && isInvalidValue(pair.Key))
}

func isInvalidMethod(value string) bool { return !methodName.MatchString(value) }

func isInvalidCIDR(value string) bool {
	_, err := netip.ParsePrefix(value)
	return err != nil
}
