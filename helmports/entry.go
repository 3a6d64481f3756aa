package helmports

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/noclobber/noclobber/internal/fault"
)

const (
	enabledField  = "enabled"
	protocolField = "protocol"
)

// An entry is a map in the block. Its methods read one field each. They report
// a fault to the parser and then return the zero value.
type entry struct {
	*parser
	key    string
	path   *field.Path
	fields map[string]any
}

func (p *parser) newEntry(key string, fields map[string]any) entry {
	return entry{parser: p, key: key, path: field.NewPath(key), fields: fields}
}

// child returns the map in a field. The map is empty if the field is not set.
func (e entry) child(name string) entry {
	inner := entry{parser: e.parser, key: e.key, path: e.path.Child(name)}
	if e.fields[name] != nil {
		inner.fields = e.readMap(inner.path, e.fields[name])
	}
	return inner
}

func (e entry) hasAny(names []string) bool {
	_, found := firstSet(e.fields, names)
	return found
}

// firstSet returns the first of names that has a value in fields.
func firstSet(fields map[string]any, names []string) (name string, found bool) {
	for _, name := range names {
		if fields[name] != nil {
			return name, true
		}
	}
	return "", false
}

// flag reads a boolean field. Dots in the name lead into nested maps.
func (e entry) flag(dotted string) bool {
	name, rest, isNested := strings.Cut(dotted, ".")
	if isNested {
		inner := e.child(name)
		inner.checkSpelling(rest)
		return inner.flag(rest)
	}
	value := e.fields[name]
	on, isBool := asBool(value)
	if value != nil && !isBool {
		e.fail(field.TypeInvalid(e.path.Child(name), printable(value), "write true or false"))
	}
	return on
}

func (e entry) number(name string) int32 {
	return e.portNumber(e.path.Child(name), e.fields[name])
}

func (e entry) protocol() corev1.Protocol {
	value := e.fields[protocolField]
	text, isString := asString(value)
	if value == nil || (isString && text == "") {
		return corev1.ProtocolTCP
	}

	protocol := corev1.Protocol(strings.ToUpper(text))
	aliases := slices.Sorted(maps.Keys(e.schema.Protocols))
	for _, alias := range aliases {
		if strings.EqualFold(alias, text) {
			protocol = e.schema.Protocols[alias]
			break
		}
	}
	if !isProtocol(protocol) {
		supported := append([]string{"TCP", "UDP", "SCTP"}, aliases...)
		e.fail(field.NotSupported(e.path.Child(protocolField), printable(value), supported))
	}
	return protocol
}

// checkSpelling refuses each field that is a misspelling of one of names.
func (e entry) checkSpelling(names ...string) {
	for name := range e.fields {
		meant := misspelling(name, names)
		if meant != "" {
			e.fail(fault.Invalid(e.path.Child(name), "the chart ignores this misspelt field; write %s", meant))
		}
	}
}

// misspelling returns the name that differs from key only in case, dashes and
// underscores. It returns "" if there is none, or if key is one of names.
func misspelling(key string, names []string) string {
	if slices.Contains(names, key) {
		return ""
	}
	letters := strings.ReplaceAll(key, "-", "")
	letters = strings.ReplaceAll(letters, "_", "")
	for _, name := range names {
		if strings.EqualFold(letters, name) || strings.EqualFold(key, name) {
			return name
		}
	}
	return ""
}

// readMap returns nil only after a fault.
func (p *parser) readMap(path *field.Path, value any) map[string]any {
	if !isMap(value) {
		p.fail(field.TypeInvalid(path, printable(value), "write it as a map"))
		return nil
	}
	fields, ok := asMap(value)
	if !ok {
		p.fail(fault.Invalid(path, "two keys are the same once quoted; keep one"))
		return nil
	}
	if fields == nil {
		return map[string]any{}
	}
	return fields
}

// portNumber returns 0 only after a fault.
func (p *parser) portNumber(path *field.Path, value any) int32 {
	digits, ok := wholeNumber(value)
	text, isString := asString(value)
	if isString {
		digits = text
		ok = isDecimal(text)
	}
	if !ok {
		p.fail(field.Invalid(path, printable(value), "not an integer; write the port in decimal digits, without a leading zero"))
		return 0
	}
	number, err := strconv.ParseInt(digits, 10, 32)
	if err != nil || !isPortNumber(int32(number)) {
		p.fail(field.Invalid(path, printable(digits), "out of range; use a port from 1 to 65535, or set the entry to null to drop it"))
		return 0
	}
	return int32(number)
}
