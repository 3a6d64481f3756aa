package conditions

import (
	"reflect"
	"slices"
	"strings"

	"github.com/noclobber/noclobber/internal/jsonedit"
)

// Text is one condition as it is written.
type Text string

// Encode writes each of the conditions.
func Encode(conditions []Condition) []Text {
	texts := make([]Text, len(conditions))
	for i, condition := range conditions {
		texts[i] = Text(jsonedit.Encode(condition))
	}
	return texts
}

// Append returns the value of an annotation with more conditions at its end. It
// keeps the bytes of value, which must be empty or accepted by [Read].
func Append(value string, more []Text) string {
	list, _ := jsonedit.Parse(value)
	elements := list.Members()
	if len(elements) == 0 {
		return "[" + join(more) + "]"
	}
	end := elements[len(elements)-1].End()
	return value[:end] + jsonedit.StyleOf(list).Comma + join(more) + value[end:]
}

func join(texts []Text) string {
	parts := make([]string, len(texts))
	for i, text := range texts {
		parts[i] = string(text)
	}
	return strings.Join(parts, ",")
}

// Contains reports whether an annotation's value still has conditions as [Append] wrote them.
func Contains(value string, appended []Condition) bool {
	return strings.Contains(value, join(Encode(appended)))
}

// AfterHeaders returns the conditions that a user has put after a route's own
// headers in the annotation under key, both decoded and as written. Those that
// are also among inherited are left out. If the annotation cannot be read, there are none.
func AfterHeaders(annotations map[string]string, key string, isOwnHeader func(name string) bool, inherited []Condition) ([]Condition, []Text) {
	all, _ := Read(annotations, key)
	start := 0
	for i, condition := range all {
		if condition.Field == FieldHeader && isOwnHeader(condition.Header.HeaderName) {
			start = i + 1
		}
	}
	if start == len(all) {
		return nil, nil
	}

	list, _ := jsonedit.Parse(annotations[key])
	elements := list.Members()
	var added []Condition
	var texts []Text
	for i := start; i < len(all); i++ {
		isInherited := slices.ContainsFunc(inherited, func(other Condition) bool { return reflect.DeepEqual(other, all[i]) })
		if !isInherited {
			added = append(added, all[i])
			texts = append(texts, Text(elements[i].Raw))
		}
	}
	return added, texts
}
