package jsonedit

// This file checks JSON text and notes where each value is, in one pass. It
// exists for speed: json.Valid alone takes half of the time that
// BenchmarkMergeForwardConfig allows for a whole edit. FuzzParse holds it to
// encoding/json's verdict.
//
// Each scan function takes the index at which something begins. It returns the
// index after it, or invalid.

import "strings"

const (
	invalid = -1
	// maxDepth is encoding/json's nesting limit.
	maxDepth = 10000
)

// A span is where one value and its key are in the text.
type span struct {
	keyStart, keyEnd int
	start, end       int
	// next is the index of the next member of the same object or array, or 0.
	next int
}

type scanner struct {
	text string
	// spans are in the order of the text, so a first member follows its parent.
	spans []span
}

// byteAt returns 0, which no token has, outside of the text.
func (s *scanner) byteAt(index int) byte {
	if index < 0 || index >= len(s.text) {
		return 0
	}
	return s.text[index]
}

func (s *scanner) skipSpace(index int) int {
	for isSpace(s.byteAt(index)) {
		index++
	}
	return index
}

func isSpace(c byte) bool { return c <= ' ' && (c == ' ' || c == '\n' || c == '\t' || c == '\r') }

// scanValue adds a span for the value at index, and spans for all that it contains.
func (s *scanner) scanValue(index, depth int) int {
	own := len(s.spans)
	s.spans = append(s.spans, span{start: index})
	var end int
	switch s.byteAt(index) {
	case '"':
		end = s.scanString(index)
	case '{':
		end = s.scanMembers(index, '}', depth+1)
	case '[':
		end = s.scanMembers(index, ']', depth+1)
	case 't':
		end = s.scanWord(index, "true")
	case 'f':
		end = s.scanWord(index, "false")
	case 'n':
		end = s.scanWord(index, "null")
	default:
		end = s.scanNumber(index)
	}
	s.spans[own].end = end
	return end
}

func (s *scanner) scanMembers(index int, closing byte, depth int) int {
	if depth > maxDepth {
		return invalid
	}
	index = s.skipSpace(index + 1)
	if s.byteAt(index) == closing {
		return index + 1
	}
	for {
		var keyStart, keyEnd int
		if closing == '}' {
			keyStart = index
			keyEnd = s.scanString(index)
			index = s.skipSpace(keyEnd)
			if s.byteAt(index) != ':' {
				return invalid
			}
			index = s.skipSpace(index + 1)
		}
		member := len(s.spans)
		index = s.skipSpace(s.scanValue(index, depth))
		s.spans[member].keyStart = keyStart
		s.spans[member].keyEnd = keyEnd

		if s.byteAt(index) == closing {
			return index + 1
		}
		if s.byteAt(index) != ',' {
			return invalid
		}
		s.spans[member].next = len(s.spans)
		index = s.skipSpace(index + 1)
	}
}

func (s *scanner) scanString(index int) int {
	if s.byteAt(index) != '"' {
		return invalid
	}
	for index++; ; index += len(`\n`) {
		index += lengthOfPlainText(s.text[index:])
		if s.byteAt(index) == '"' {
			return index + 1
		}
		if s.byteAt(index) != '\\' || !isEscape(s.text[index+1:]) {
			return invalid
		}
	}
}

// lengthOfPlainText counts the bytes ahead of the first quote, backslash or control character.
func lengthOfPlainText(text string) int {
	for i := range len(text) {
		if text[i] == '"' || text[i] == '\\' || text[i] < ' ' {
			return i
		}
	}
	return len(text)
}

// isEscape checks the text after a backslash.
func isEscape(text string) bool {
	if strings.HasPrefix(text, "u") {
		return len(text) >= len("u0000") && strings.Trim(text[1:len("u0000")], "0123456789abcdefABCDEF") == ""
	}
	return text != "" && strings.IndexByte(`"\/bfnrt`, text[0]) >= 0
}

func (s *scanner) scanWord(index int, word string) int {
	if !strings.HasPrefix(s.text[index:], word) {
		return invalid
	}
	return index + len(word)
}

func (s *scanner) scanNumber(index int) int {
	if s.byteAt(index) == '-' {
		index++
	}
	if s.byteAt(index) == '0' {
		index++
	} else {
		index = s.scanDigits(index)
	}
	if s.byteAt(index) == '.' {
		index = s.scanDigits(index + 1)
	}
	if s.byteAt(index) == 'e' || s.byteAt(index) == 'E' {
		index++
		if s.byteAt(index) == '+' || s.byteAt(index) == '-' {
			index++
		}
		index = s.scanDigits(index)
	}
	return index
}

// scanDigits needs at least one digit.
func (s *scanner) scanDigits(index int) int {
	end := index
	for '0' <= s.byteAt(end) && s.byteAt(end) <= '9' {
		end++
	}
	if end == index {
		return invalid
	}
	return end
}
