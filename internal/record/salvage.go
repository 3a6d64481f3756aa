package record

import (
	"encoding/json"
	"strings"
)

// Fragment is one member of an object in text that may be broken.
type Fragment struct {
	// Object numbers the objects of the text in the order in which they open.
	// The outermost is 0.
	Object int
	Key    string
	// Text is the member's value if that is a string, and otherwise empty.
	Text string
}

// Salvage lists the members of all objects in text, up to the first syntax
// error. It lets a caller see whose names an unreadable record holds.
func Salvage(text string) []Fragment {
	s := salvager{decoder: json.NewDecoder(strings.NewReader(text))}
	s.decoder.UseNumber()
	s.readValue(0)
	return s.fragments
}

type salvager struct {
	decoder   *json.Decoder
	fragments []Fragment
	objects   int
	stopped   bool
}

// maxDepth is far more than any record has. It bounds the recursion.
const maxDepth = 100

// readValue returns the value if it is a string.
func (s *salvager) readValue(depth int) string {
	token, err := s.decoder.Token()
	if err != nil || depth > maxDepth {
		s.stopped = true
		return ""
	}
	switch token {
	case json.Delim('{'):
		s.readMembers(depth + 1)
	case json.Delim('['):
		for s.more() {
			s.readValue(depth + 1)
		}
	default:
		text, _ := token.(string)
		return text
	}
	_, err = s.decoder.Token() // the closing bracket
	s.stopped = s.stopped || err != nil
	return ""
}

func (s *salvager) readMembers(depth int) {
	object := s.objects
	s.objects++
	for s.more() {
		key := s.readValue(depth)
		if s.stopped {
			return
		}
		index := len(s.fragments)
		s.fragments = append(s.fragments, Fragment{Object: object, Key: key})
		text := s.readValue(depth)
		s.fragments[index].Text = text
	}
}

func (s *salvager) more() bool { return !s.stopped && s.decoder.More() }
