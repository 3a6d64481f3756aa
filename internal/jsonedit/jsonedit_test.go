package jsonedit_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/noclobber/noclobber/internal/jsonedit"
	"github.com/noclobber/noclobber/internal/testkit"
)

func ExampleSet() {
	text := `{ "a": 1 }`
	root, _ := jsonedit.Parse(text)
	fmt.Println(jsonedit.Set(text, root, jsonedit.Member{}, jsonedit.StyleOf(root).Field("b", "2")))
	// Output: { "a": 1, "b": 2 }
}

func TestAppendCopiesStyle(t *testing.T) {
	for name, c := range map[string]struct{ text, want string }{
		"empty":       {`{}`, `{"new":0}`},
		"Pascal case": {`{"A":1}`, `{"A":1,"New":0}`},
		"spaces":      {`{"a" : 1 , "b" : 2}`, `{"a" : 1 , "b" : 2 , "new" : 0}`},
		"lines":       {" {\r\n\t\"a\": []\r\n}\n", " {\r\n\t\"a\": [],\r\n\t\"new\": 0\r\n}\n"},
	} {
		t.Run(name, func(t *testing.T) {
			root, err := jsonedit.Parse(c.text)
			testkit.OK(t, err)
			testkit.Equal(t, c.want, jsonedit.Set(c.text, root, jsonedit.Member{}, jsonedit.StyleOf(root).Field("new", "0")))
		})
	}
}

func TestDeleteUndoesAppend(t *testing.T) {
	object := func(r testkit.Rand) string {
		space := func() string { return testkit.Pick(r, "", " ", "\n  ") }
		members := make([]string, r.Intn(4))
		for i := range members {
			members[i] = fmt.Sprintf(`%s"k%d"%s:%s%s%s`, space(), i, space(), space(), testkit.Pick(r, "1", `"}\\"`, "[{}]", "null"), space())
		}
		return "{" + strings.Join(members, ",") + space() + "}"
	}
	testkit.Property(t, "byte for byte", object, func(fresh func() string) error {
		root, _ := jsonedit.Parse(fresh())
		longer := jsonedit.Set(fresh(), root, jsonedit.Member{}, jsonedit.Field{Key: `"new"`, Raw: "0"})
		root, err := jsonedit.Parse(longer)
		if err != nil {
			return err
		}
		members := root.Members()
		return testkit.Same(fresh(), jsonedit.Delete(longer, root, members[len(members)-1]))
	})
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{
		`{"a":[1,{"b":"\\"}],"\u212a":null}`, ` [ true , "\ud800" , -0.1e+2 ] `, `{"a":1,}`, "\"\xff\"", `01`, ``,
		strings.Repeat("[", 10001) + strings.Repeat("]", 10001),
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		root, err := jsonedit.Parse(text)
		testkit.Equal(t, json.Valid([]byte(text)), err == nil)
		elements := []json.RawMessage{}
		byKey := map[string]json.RawMessage{}
		for _, member := range root.Members() {
			testkit.Equal(t, member.Raw, text[member.Start:member.End()])
			testkit.Equal(t, member.Key.Raw, text[member.Key.Start:member.Key.End()])
			elements = append(elements, json.RawMessage(member.Raw))
			byKey[member.Key.Text()] = json.RawMessage(member.Raw)
		}
		if root.IsArray() {
			var want []json.RawMessage
			testkit.OK(t, json.Unmarshal([]byte(text), &want))
			testkit.Equal(t, want, elements)
		}
		if root.IsObject() {
			var want map[string]json.RawMessage
			testkit.OK(t, json.Unmarshal([]byte(text), &want))
			testkit.Equal(t, want, byKey)
		}
	})
}

func TestLookup(t *testing.T) {
	for name, c := range map[string]struct{ text, want, repeated string }{
		"as spelled":         {text: `{"x":0,"kind":1}`, want: "1"},
		"another case":       {text: `{"KIND":1}`, want: "1"},
		"escaped and folded": {text: `{"\u212aind":1}`, want: "1"},
		"only nested":        {text: `{"x":{"kind":1},"":2}`},
		"not an object":      {text: `["kind"]`},
		"twice":              {text: `{"kind":1,"Kind":2}`, want: "2", repeated: `"Kind"`},
	} {
		t.Run(name, func(t *testing.T) {
			document, err := jsonedit.Open(c.text)
			testkit.OK(t, err)
			defer document.Close()
			var found jsonedit.Node
			repeated := document.Root().Lookup(jsonedit.Slot{Name: "kind", Node: &found})
			testkit.Equal(t, c.want, found.Value().Raw)
			testkit.Equal(t, c.repeated, repeated.Raw)
		})
	}
}

func TestParseAgreesWithEncodingJSON(t *testing.T) {
	const sound = ` {"a\u00e9\n": [1, -0.5e+3, true, false, null, {}, []], "b": {"c": "\\"}} `
	damaged := func(r testkit.Rand) string {
		index := r.Intn(len(sound))
		inserted := testkit.Pick(r, "", "", " ", `"`, `\`, ",", ":", "0", "e", ".", "-", "]", "}", "u", "\x01")
		return sound[:index] + inserted + sound[index+r.Intn(2):]
	}
	testkit.Property(t, "same verdict", damaged, func(fresh func() string) error {
		_, err := jsonedit.Parse(fresh())
		return testkit.Same(json.Valid([]byte(fresh())), err == nil)
	})
}
