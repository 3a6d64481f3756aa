package jsonedit

import (
	"slices"
	"strconv"
	"strings"
)

// Writer makes several replacements in Source, from left to right.
type Writer struct {
	Source string
	copied int // the bytes of Source that out has dealt with
	out    strings.Builder
}

// Replace puts text in place of Source[from:to].
func (w *Writer) Replace(from, to int, text string) {
	if w.out.Cap() == 0 {
		const roomForLongerNumbers = 16
		w.out.Grow(len(w.Source) + len(text) + roomForLongerNumbers)
	}
	w.out.WriteString(w.Source[w.copied:from])
	w.out.WriteString(text)
	w.copied = to
}

// ReplaceInt puts n in place of v. Unlike strconv.Itoa, it does not allocate.
func (w *Writer) ReplaceInt(v Value, n int32) {
	var buffer [len("-2147483648")]byte
	digits := strconv.AppendInt(buffer[:0], int64(n), 10)
	w.Replace(v.Start, v.End(), string(digits))
}

// Append adds members at the end of an object, in their siblings' style.
func (w *Writer) Append(object Value, fields ...Field) {
	style := StyleOf(object)
	text := style.join(fields)
	offset := object.Start + 1
	siblings := object.Members()
	if len(siblings) > 0 {
		offset = siblings[len(siblings)-1].End()
		text = style.Comma + text
	}
	w.Replace(offset, offset, text)
}

// Finish returns the edited text, which is Source if nothing was replaced.
func (w *Writer) Finish() string {
	if w.out.Cap() == 0 {
		return w.Source
	}
	w.out.WriteString(w.Source[w.copied:])
	return w.out.String()
}

// Replace returns text with raw in place of v.
func Replace(text string, v Value, raw string) string {
	return text[:v.Start] + raw + text[v.End():]
}

// ReplaceMember returns text with field in place of a member's key and value.
func ReplaceMember(text string, old Member, field Field) string {
	// The value goes first, because it comes later and so moves no offset of the key.
	text = Replace(text, old.Value, field.Raw)
	return Replace(text, old.Key, field.Key)
}

// Set gives an object's member a value. If old is absent, field is appended.
func Set(text string, object Value, old Member, field Field) string {
	if old.Exists() {
		return Replace(text, old.Value, field.Raw)
	}
	w := Writer{Source: text}
	w.Append(object, field)
	return w.Finish()
}

// Delete takes a member out of an object, with one comma. It undoes Append exactly.
func Delete(text string, object Value, member Member) string {
	from := member.Key.Start
	to := member.End()
	members := object.Members()
	index := slices.IndexFunc(members, func(sibling Member) bool { return sibling.Value == member.Value })
	if index > 0 {
		from = members[index-1].End()
	} else if len(members) > 1 {
		to = members[1].Key.Start
	}
	return text[:from] + text[to:]
}
