package helmports

import (
	"maps"
	"strings"

	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// This file reads the fields that several charts have, and that a Schema cannot name.

const (
	appProtocolField = "appProtocol"
	hostPortField    = "hostPort"
	nodePortField    = "nodePort"
	targetPortField  = "targetPort"
)

// withoutEmpty returns the entry without those of the named fields that are empty.
func (e entry) withoutEmpty(names ...string) entry {
	e.fields = maps.Clone(e.fields)
	for _, name := range names {
		if isEmpty(e.fields[name]) {
			delete(e.fields, name)
		}
	}
	return e
}

// optionalNumber returns 0 for an empty field.
func (e entry) optionalNumber(name string) int32 {
	e.checkSpelling(name)
	if isEmpty(e.fields[name]) {
		return 0
	}
	return e.number(name)
}

// optionalText returns "" for an empty field.
func (e entry) optionalText(name string) string {
	e.checkSpelling(name)
	value := e.fields[name]
	text, isString := asString(value)
	if value != nil && !isString {
		e.fail(field.TypeInvalid(e.path.Child(name), printable(value), "write the value as text"))
	}
	return text
}

func (e entry) appProtocol() *string {
	text := e.optionalText(appProtocolField)
	if text == "" {
		return nil
	}
	reasons := validation.IsQualifiedName(text)
	if len(reasons) > 0 {
		e.fail(field.Invalid(e.path.Child(appProtocolField), printable(text), strings.Join(reasons, "; ")))
	}
	return &text
}

// target reads a field that holds the number or the name of a container port.
// It returns fallback if the field is empty.
func (e entry) target(name string, fallback intstr.IntOrString) intstr.IntOrString {
	e.checkSpelling(name)
	if isEmpty(e.fields[name]) {
		return fallback
	}
	text, isString := asString(e.fields[name])
	if !isString || strings.Trim(text, "0123456789") == "" {
		return intstr.FromInt32(e.number(name))
	}
	return intstr.FromString(text)
}

// checkTarget refuses a target from the named field that no container port could have.
func (e entry) checkTarget(name string, target intstr.IntOrString) {
	if target.Type != intstr.String {
		return
	}
	reasons := validation.IsValidPortName(target.StrVal)
	if len(reasons) > 0 {
		e.fail(field.Invalid(e.path.Child(name), printable(target.StrVal), "not a valid port name; rename it: "+strings.Join(reasons, "; ")))
	}
}

// skipField notes a field that the chart or the Block leaves out, unless it is empty.
func (e entry) skipField(name, reason string) {
	if !isEmpty(e.fields[name]) {
		e.skip(e.path.Child(name).String(), reason)
	}
}

// miscasedProtocol returns the protocol as written, if it is right but for its case.
func (e entry) miscasedProtocol() (text string, isMiscased bool) {
	text, _ = asString(e.fields[protocolField])
	_, isAlias := e.schema.Protocols[text]
	return text, !isAlias && text != strings.ToUpper(text) && isProtocol(e.protocol())
}

const miscasedProtocolReason = "the chart prints the protocol as written, and Kubernetes refuses that; write "

func (e entry) refuseMiscasedProtocol() {
	text, isMiscased := e.miscasedProtocol()
	if isMiscased {
		e.fail(field.Invalid(e.path.Child(protocolField), text, miscasedProtocolReason+strings.ToUpper(text)))
	}
}

// warnOfMiscasedProtocol is for a schema that accepts a protocol in any case.
func (e entry) warnOfMiscasedProtocol() {
	text, isMiscased := e.miscasedProtocol()
	if isMiscased {
		e.warn(e.key, "%s%s", miscasedProtocolReason, strings.ToUpper(text))
	}
}

// warnOfNoContainerPort is for a chart that renders a container port for every entry.
func (e entry) warnOfNoContainerPort() {
	if !e.hasAny(e.schema.ContainerPort) {
		e.warn(e.key, "the chart renders a container port without a number; set %s, unless the chart's defaults do",
			strings.Join(e.schema.ContainerPort, " or "))
	}
}

// warnOfIgnoredEnabled is for a chart whose ports have no enabled field.
func (p *parser) warnOfIgnoredEnabled(key string, value any) {
	fields, _ := asMap(value)
	if isFalse(fields[enabledField]) {
		p.warn(key, "the chart ignores enabled: false and still exposes the port; remove the entry, or set it to null")
	}
}
