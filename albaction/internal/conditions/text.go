package conditions

import (
	"strings"

	"github.com/noclobber/noclobber/internal/jsonedit"
)

// Append returns the text of an annotation with more conditions at its end. It
// keeps the bytes of text, which is empty or has been accepted by [Read].
func Append(text string, more []Condition) string {
	list, _ := jsonedit.Parse(text)
	elements := list.Members()
	if len(elements) == 0 {
		return jsonedit.Encode(more)
	}
	end := elements[len(elements)-1].End()
	return text[:end] + jsonedit.StyleOf(list).Comma + encodeElements(more) + text[end:]
}

// Contains reports whether text still has conditions as [Append] wrote them.
func Contains(text string, appended []Condition) bool {
	return strings.Contains(text, encodeElements(appended))
}

// encodeElements writes conditions without the brackets of their array.
func encodeElements(conditions []Condition) string {
	array := jsonedit.Encode(conditions)
	return array[1 : len(array)-1]
}
