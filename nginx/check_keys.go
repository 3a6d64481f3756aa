package nginx

import (
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/noclobber/noclobber/internal/fault"
)

// These are the names of other keys that matter to a canary.
const (
	nameHashBy           = "upstream-hash-by"
	nameAffinity         = "affinity"
	nameAffinityBehavior = "affinity-canary-behavior"
	namePassthrough      = "ssl-passthrough"
)

// upstreamSettings are read from the canary, unlike most settings. Each has the
// value that changes nothing, if there is one.
var upstreamSettings = []struct{ name, defaultValue string }{
	{name: "load-balance", defaultValue: "round_robin"},
	{name: "service-upstream", defaultValue: "false"},
	{name: nameHashBy},
	{name: "upstream-hash-by-subset", defaultValue: "false"},
	{name: "upstream-hash-by-subset-size", defaultValue: "3"},
}

func (o *objectCheck) value(name string) string { return o.ing.Annotations[o.prefix.key(name)] }

func (o *objectCheck) has(name string) bool {
	_, exists := o.ing.Annotations[o.prefix.key(name)]
	return exists
}

func (o *objectCheck) keyPath(name string) *field.Path { return fault.Annotation(o.prefix.key(name)) }

// checkKeyNames finds keys that look like canary keys, and that nginx does not know.
func (o *objectCheck) checkKeyNames() {
	for key := range o.ing.Annotations {
		name := o.prefix.name(key)
		lowerName := strings.ToLower(name)
		if !strings.HasPrefix(lowerName, nameCanary) || isKnownCanaryName(name) {
			continue
		}
		if isKnownCanaryName(lowerName) {
			o.Add(CodeIgnoredAnnotation, fault.Annotation(key), "nginx ignores a key in this case; write %s", lowerName)
		} else {
			o.Add(CodeIgnoredAnnotation, fault.Annotation(key), "nginx has no such key; use one of %s, %s, %s",
				nameWeight, nameTotal, strings.Join(ruleNames, ", "))
		}
	}
}

func isKnownCanaryName(name string) bool {
	return name == nameCanary || name == nameWeight || name == nameTotal || slices.Contains(ruleNames, name)
}

// checkOrdinaryKeys finds an Ingress that was meant to be a canary, and is not one to nginx.
func (o *objectCheck) checkOrdinaryKeys() {
	flag := o.value(nameCanary)
	if flag != "" && !isBoolean(flag) {
		o.Add(CodeInvalidCanary, o.keyPath(nameCanary),
			`nginx reads %q as false, so this is an ordinary Ingress and not a canary; write "true"`, flag)
	} else if o.prefix.policyOf(o.ing).sendsRequests() {
		o.Add(CodeIgnoredAnnotation, o.keyPath(nameCanary),
			`it is not "true", so nginx ignores the other canary keys and this is an ordinary Ingress; set it, or remove them`)
	}
}

func isBoolean(value string) bool {
	_, err := strconv.ParseBool(value)
	return err == nil
}

func (o *objectCheck) checkCanaryValues() {
	policy := o.prefix.policyOf(o.ing)
	o.checkWeightValues(policy.total)
	for _, name := range ruleNames {
		value := o.value(name)
		if value != "" {
			o.AddErrors(CodeInvalidCanary, checkRuleValue(o.prefix.key(name), name, value))
		}
	}
	o.checkHeaderRule(policy.rules)

	char, isInvalid := firstForbidden(o.value(nameHashBy), hashBySymbols)
	if isInvalid {
		o.Add(CodeInvalidCanary, o.keyPath(nameHashBy),
			"nginx drops the whole canary for a value with %q; use letters, digits and `%s`", char, hashBySymbols)
	}
	if isTrue(o.value(namePassthrough)) {
		o.Add(CodeIgnoredAnnotation, o.keyPath(namePassthrough),
			"nginx cannot split TLS connections that it passes through; remove this key, and let nginx end TLS")
	}
}

func (o *objectCheck) checkWeightValues(total int) {
	if o.has(nameWeight) {
		weight, err := strconv.Atoi(o.value(nameWeight))
		if err != nil || weight < 0 {
			o.Add(CodeInvalidCanary, o.keyPath(nameWeight),
				"nginx reads %q as 0; write a whole number from 0 to %d", o.value(nameWeight), total)
		} else if weight > total {
			o.Add(CodeInvalidCanary, o.keyPath(nameWeight),
				"%d is above the total of %d, so the canary takes all traffic; lower it, or raise %s", weight, total, nameTotal)
		}
	}
	if o.has(nameTotal) && readNumber(o.value(nameTotal)) < defaultTotal {
		o.Add(CodeInvalidCanary, o.keyPath(nameTotal),
			"nginx reads %q as 100; write a whole number of 100 or more", o.value(nameTotal))
	}
}

func (o *objectCheck) checkHeaderRule(rules rules) {
	if rules.header != "" {
		if rules.headerValue != "" && rules.headerPattern != "" {
			o.Add(CodeIgnoredAnnotation, o.keyPath(nameHeaderPattern),
				"nginx ignores it beside %s; keep one of the two", nameHeaderValue)
		}
		return
	}
	for _, name := range []string{nameHeaderValue, nameHeaderPattern} {
		if o.value(name) != "" {
			o.Add(CodeIgnoredAnnotation, o.keyPath(name), "nginx ignores it without a header; name one in %s", nameHeader)
		}
	}
}

// checkSettings compares the canary with an ordinary Ingress whose traffic it splits.
func (o *objectCheck) checkSettings(stable *Ingress) {
	stableValue := func(name string) string { return stable.Annotations[o.prefix.key(name)] }
	reportMissing := func(name string) {
		o.Add(CodeMissingSetting, o.keyPath(name),
			"Ingress %q sets %s, but nginx reads that from the canary for the canary's Service; set it here too",
			stable.Name, name)
	}
	for _, setting := range upstreamSettings {
		value := stableValue(setting.name)
		if value != "" && value != setting.defaultValue && !o.has(setting.name) {
			reportMissing(setting.name)
		}
	}

	stableHasAffinity := stableValue(nameAffinity) != ""
	if stableHasAffinity && stableValue(nameAffinityBehavior) == "legacy" && !o.has(nameAffinityBehavior) {
		reportMissing(nameAffinityBehavior)
	}
	if !stableHasAffinity && o.value(nameAffinity) != "" && o.value(nameAffinityBehavior) != "legacy" {
		o.Add(CodeIgnoredAnnotation, o.keyPath(nameAffinity),
			"nginx takes a canary's affinity from Ingress %q, which has none; set it there", stable.Name)
	}
	if isTrue(stableValue(namePassthrough)) {
		o.Add(CodeIgnoredAnnotation, o.keyPath(nameCanary),
			"Ingress %q has %s, so nginx does not see its requests and cannot split them; let nginx end TLS",
			stable.Name, namePassthrough)
	}
}
