// Package jsonedit locates values in JSON text and rewrites them without
// touching the bytes around them. It reads text as encoding/json does.
package jsonedit

import (
	"encoding/json"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Value is a JSON value and its offset in the text. The zero Value is absent.
type Value struct {
	Raw   string
	Start int
}

// Member is a value of an object with its key. An element of an array is a
// Member whose Key is absent.
type Member struct {
	Key Value
	Value
}

// Parse returns the root of text, or encoding/json's reason for refusing it.
func Parse(text string) (Value, error) {
	document, err := Open(text)
	if err != nil {
		return Value{}, err
	}
	defer document.Close()
	return document.Root().Value(), nil
}

// Members lists the members of an object or the elements of an array.
func (v Value) Members() []Member {
	if !v.IsObject() && !v.IsArray() {
		return nil
	}
	document, err := Open(v.Raw)
	if err != nil {
		return nil
	}
	defer document.Close()
	document.offset = v.Start

	members := make([]Member, 0, document.Root().Len())
	for node := document.Root().First(); node.Exists(); node = node.Next() {
		members = append(members, node.Member())
	}
	return members
}

// Find returns the member of that name, ignoring case. It is absent if there is none.
func Find(members []Member, name string) Member {
	for _, member := range members {
		if strings.EqualFold(member.Key.Text(), name) {
			return member
		}
	}
	return Member{}
}

// Encode writes plain data, which cannot fail, with map keys sorted.
func Encode[T any](v T) string {
	raw, _ := json.Marshal(v)
	return string(raw)
}

// End is the offset after the value.
func (v Value) End() int { return v.Start + len(v.Raw) }

// Exists reports whether the value is written, even as null.
func (v Value) Exists() bool { return v.Raw != "" }

// IsSet reports whether the value is written and not null.
func (v Value) IsSet() bool { return v.Exists() && v.Raw != "null" }

// IsObject reports whether the value is an object.
func (v Value) IsObject() bool { return v.beginsWith('{') }

// IsArray reports whether the value is an array.
func (v Value) IsArray() bool { return v.beginsWith('[') }

// IsString reports whether the value is a string.
func (v Value) IsString() bool { return v.beginsWith('"') }

func (v Value) beginsWith(c byte) bool { return v.Exists() && v.Raw[0] == c }

// Text returns the content of a string, and "" for any other value.
func (v Value) Text() string {
	if !v.IsString() {
		return ""
	}
	for i := range len(v.Raw) {
		if v.Raw[i] == '\\' || v.Raw[i] >= utf8.RuneSelf {
			return unquote(v.Raw)
		}
	}
	return v.Raw[1 : len(v.Raw)-1]
}

func unquote(raw string) string {
	var text string
	_ = json.Unmarshal([]byte(raw), &text) // Open has accepted the string.
	return text
}

// Int32 returns the value if encoding/json would store it in an int32.
func (v Value) Int32() (n int32, ok bool) {
	wide, err := strconv.Atoi(v.Raw)
	return int32(wide), err == nil && wide == int(int32(wide))
}
