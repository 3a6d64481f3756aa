package conditions

import (
	"fmt"
	"slices"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"

	"github.com/noclobber/noclobber/albaction/internal/rules"
)

// AWS's limits on a rule, from its table of quotas. Its prose also gives three
// values for one condition, but AWS accepts more.
const (
	maxRuleValues    = 5
	maxRuleWildcards = 6
)

// A Tally sums up an annotation's conditions, so that the work for each path
// that uses them does not grow with their number. The zero Tally has no conditions.
type Tally struct {
	values, wildcards int
	hosts, paths      syntaxes
}

// syntaxes says in which ways the values of one field are written.
type syntaxes struct{ plain, regex bool }

// Count returns the tally of conditions that [Read] has accepted.
func Count(conditions []Condition) Tally {
	var tally Tally
	for i := range conditions {
		tally.add(conditions[i].Field, conditions[i].match())
		for _, pair := range conditions[i].pairs() {
			tally.values++
			tally.wildcards += countWildcards(escapedWildcards.Replace(pair.Key + " " + pair.Value))
		}
	}
	return tally
}

// escapedWildcards removes the characters that a query string matches literally.
var escapedWildcards = strings.NewReplacer(`\*`, "", `\?`, "")

func countWildcards(value string) int { return strings.Count(value, "*") + strings.Count(value, "?") }

func (t *Tally) add(field string, match Match) {
	t.values += len(match.Values) + len(match.RegexValues)
	for _, value := range match.Values {
		t.wildcards += countWildcards(value)
	}
	switch field {
	case FieldHost:
		t.hosts.add(match)
	case FieldPath:
		t.paths.add(match)
	}
}

func (s *syntaxes) add(match Match) {
	s.plain = s.plain || len(match.Values) > 0
	s.regex = s.regex || len(match.RegexValues) > 0
}

// RuleFaults are the reasons to refuse the rule of one path.
type RuleFaults struct {
	// Path is why the load balancer controller refuses the path itself.
	Path []string
	// Clashes are why it refuses the conditions on this host and path.
	Clashes []string
	// Limits are why AWS refuses the rule.
	Limits []string
}

// FaultsAt judges the rule that the conditions make with the host and the path
// of a backend, which must not be the default backend.
func (t Tally) FaultsAt(backend rules.Backend, mode PathMode) RuleFaults {
	refusal := mode.refusal(backend.Path)
	if refusal != "" {
		return RuleFaults{Path: []string{refusal}}
	}
	if backend.Host != "" {
		t.add(FieldHost, Match{Values: []string{backend.Host}})
	}
	patterns := mode.Patterns(backend.Path)
	t.add(FieldPath, patterns)

	faults := RuleFaults{Clashes: t.clashes(), Limits: t.excesses()}
	if len(backend.Host) > maxValueLength || slices.ContainsFunc(patterns.Values, isInvalidValue) {
		faults.Limits = append(faults.Limits, "AWS allows 128 characters in a host or a path, and a Prefix path gains /*; use a shorter one")
	}
	for _, regex := range patterns.RegexValues {
		faults.Limits = append(faults.Limits, regexFaults(regex)...)
	}
	return faults
}

func (t Tally) clashes() []string {
	var reasons []string
	if t.hosts.plain && t.hosts.regex {
		reasons = append(reasons, "the rule has both a plain host and a regex host, which stops the whole IngressGroup; "+
			"use values only, or regexValues only in a rule without a host")
	}
	if t.paths.plain && t.paths.regex {
		reasons = append(reasons, "the rule has both a plain path and a regex path, which stops the whole IngressGroup; "+
			"use regexValues on ImplementationSpecific paths under use-regex-path-match, and values on all others")
	}
	return reasons
}

func (t Tally) excesses() []string {
	var reasons []string
	if t.values > maxRuleValues {
		const format = "the rule has %d condition values, counting its host and path, and AWS allows %d; use fewer"
		reasons = append(reasons, fmt.Sprintf(format, t.values, maxRuleValues))
	}
	if t.wildcards > maxRuleWildcards {
		const format = "the rule has %d wildcards, counting one for a Prefix path, and AWS allows %d; use fewer"
		reasons = append(reasons, fmt.Sprintf(format, t.wildcards, maxRuleWildcards))
	}
	return reasons
}

// Refusals lists why the load balancer controller or AWS would refuse the rule
// for one path of an action, if it had these conditions.
func Refusals(ing *networkingv1.Ingress, key rules.ActionKey, conditions []Condition, backend rules.Backend) []string {
	faults := Count(conditions).FaultsAt(backend, PathModeOf(ing, key.Prefix()))
	reasons := slices.Concat(faults.Path, faults.Clashes, faults.Limits)
	for _, refused := range ValueFaults(conditions) {
		reasons = append(reasons, refused.Reason)
	}
	return reasons
}
