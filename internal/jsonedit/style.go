package jsonedit

import "strings"

// Field is a member to write. Both parts are JSON text.
type Field struct{ Key, Raw string }

// Style is how an object or an array is laid out.
type Style struct {
	afterOpening, colon, beforeClosing string
	// Comma stands between two members, with its white space.
	Comma string
	// Pascal is true where keys begin with a capital.
	Pascal bool
}

// StyleOf reads the style of an object or an array. An empty one is compact.
func StyleOf(v Value) Style {
	style := Style{colon: ":", Comma: ","}
	members := v.Members()
	if len(members) == 0 {
		return style
	}
	between := func(from, to int) string { return v.Raw[from-v.Start : to-v.Start] }
	first := members[0]
	last := members[len(members)-1]
	style.afterOpening = between(v.Start+1, first.begin())
	style.beforeClosing = between(last.End(), v.End()-1)
	if v.IsObject() {
		style.colon = between(last.Key.End(), last.Start)
		style.Pascal = IsPascal(first.Key)
	} else if first.IsObject() {
		style.colon = StyleOf(first.Value).colon
	}

	switch {
	case len(members) > 1:
		style.Comma = between(members[len(members)-2].End(), last.begin())
	case strings.Contains(style.afterOpening, "\n"):
		style.Comma += style.afterOpening
	default:
		style.Comma = style.Inline().Comma
	}
	return style
}

// begin is the offset of the member's key, or of its value if it has no key.
func (m Member) begin() int {
	if m.Key.Exists() {
		return m.Key.Start
	}
	return m.Start
}

// IsPascal reports whether a key begins with a capital.
func IsPascal(key Value) bool {
	text := key.Text()
	return text != "" && 'A' <= text[0] && text[0] <= 'Z'
}

// Inline is the style for a new value that is nested on one line.
func (s Style) Inline() Style {
	if strings.HasSuffix(s.colon, " ") {
		return Style{colon: ": ", Comma: ", ", Pascal: s.Pascal}
	}
	return Style{colon: ":", Comma: ",", Pascal: s.Pascal}
}

// Field spells a camelCase name in this style.
func (s Style) Field(name, raw string) Field {
	if s.Pascal {
		return Field{Key: `"` + strings.ToUpper(name[:1]) + name[1:] + `"`, Raw: raw}
	}
	return Field{Key: `"` + name + `"`, Raw: raw}
}

// Object writes an object in this style.
func (s Style) Object(fields ...Field) string {
	return "{" + s.afterOpening + s.join(fields) + s.beforeClosing + "}"
}

func (s Style) join(fields []Field) string {
	members := make([]string, len(fields))
	for i, field := range fields {
		members[i] = field.Key + s.colon + field.Raw
	}
	return strings.Join(members, s.Comma)
}
