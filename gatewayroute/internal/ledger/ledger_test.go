package ledger_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/noclobber/noclobber/gatewayroute/internal/ledger"
	"github.com/noclobber/noclobber/gatewayroute/internal/match"
	"github.com/noclobber/noclobber/gatewayroute/internal/spec"
	"github.com/noclobber/noclobber/internal/testkit"
)

func ExampleLedger_Text() {
	claim := ledger.Claim{
		Keys:   []match.Key{7},
		Owner:  "store/shop",
		Stable: ledger.Target{Backend: spec.Backend{Name: "stable", Port: 80}},
		Total:  100,
	}
	text, err := ledger.Ledger{Claims: []ledger.Claim{claim}}.Text()
	fmt.Println(text, err)
	// Output: {"claims":[{"keys":[7],"owner":"store/shop","stable":{"backend":{"name":"stable","port":80}},"total":100}],"version":1} <nil>
}

// everyMember is a record of version 1 that has each member of the format. Every later release must read it.
const everyMember = `{"claims":[{"keys":[1,2],"moved":true,"others":[{"absent":true,"backend":{"name":"trial"}},` +
	`{"added":true,"backend":{"group":"x.io","kind":"Pool","name":"canary","namespace":"lab","port":81},"filters":"0a0b0c0d"}],` +
	`"owner":"store/shop","ruleNames":["main"],"stable":{"backend":{"name":"stable","port":80},"was":"omitted"},"total":100}],` +
	`"headerRoutes":[{"base":{"name":"stable"},"copyNamedRules":true,"headers":[{"name":"X-A","type":"Exact","value":"1"}],` +
	`"name":"preview","owner":"store/beta","rules":[{"key":3,"name":"preview"}],"target":{"name":"beta"}}],"version":1}`

func withRecord(value any) map[string]any {
	return map[string]any{"metadata": map[string]any{"annotations": map[string]any{ledger.Key: value}}}
}

func read(t *testing.T, text string) *ledger.Ledger {
	t.Helper()
	l, err := ledger.Read(withRecord(text))
	testkit.OK(t, err)
	return &l
}

func TestReadKeepsEveryMember(t *testing.T) {
	l := read(t, everyMember)
	text, err := l.Text()
	testkit.OK(t, err)
	testkit.Equal(t, everyMember, text)
	testkit.Equal(t, []string{"store/beta", "store/shop"}, l.Owners())
}

func TestReadRefuses(t *testing.T) {
	tests := map[string]struct{ old, replacement, want string }{
		"a total of 0":              {`"total":100`, `"total":0`, "a claim lacks"},
		"a total over the limit":    {`"total":100`, `"total":1000001`, "a claim lacks"},
		"an other without a name":   {`"name":"trial"`, `"name":""`, "a claim lacks"},
		"a header of unknown type":  {`"Exact"`, `"Prefix"`, "a header route lacks"},
		"a route without its owner": {`"store/beta"`, `""`, "a header route lacks"},
		"a repeated member":         {`"moved":true`, `"moved":true,"moved":false`, "duplicate field"},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			_, err := ledger.Read(withRecord(strings.Replace(everyMember, test.old, test.replacement, 1)))
			testkit.Refused(t, err, test.want)
		})
	}
	t.Run("a value that is no string", func(t *testing.T) {
		_, err := ledger.Read(withRecord(int64(1)))
		testkit.Refused(t, err, "not a string")
	})
}

// A difference that Equal misses would never be written.
func TestEqualSeesEveryMember(t *testing.T) {
	edits := map[string]struct{ old, replacement string }{
		"keys":            {"[1,2]", "[2,1]"},
		"moved":           {`"moved":true`, `"moved":false`},
		"others":          {"0a0b0c0d", "00000000"},
		"a claim's owner": {"store/shop", "store/cart"},
		"ruleNames":       {`"main"`, `"other"`},
		"stable":          {"omitted", "3"},
		"total":           {`"total":100`, `"total":10`},
		"base":            {`"base":{"name":"stable"`, `"base":{"name":"other"`},
		"copyNamedRules":  {`"copyNamedRules":true`, `"copyNamedRules":false`},
		"headers":         {"X-A", "X-B"},
		"name":            {`"preview","owner"`, `"other","owner"`},
		"a route's owner": {"store/beta", "store/cart"},
		"rules":           {`"key":3`, `"key":4`},
		"target":          {`"name":"beta"`, `"name":"other"`},
	}
	testkit.Equal(t, true, read(t, everyMember).Equal(read(t, everyMember)))
	for name, edit := range edits {
		t.Run(name, func(t *testing.T) {
			edited := strings.Replace(everyMember, edit.old, edit.replacement, 1)
			testkit.Equal(t, false, read(t, everyMember).Equal(read(t, edited)))
		})
	}
}

func TestProperties(t *testing.T) {
	generate := func(r testkit.Rand) ledger.HeaderRoute {
		text := func() string { return testkit.Pick(r, "a", `"quoted"`, `back\slash`, "<&>", "line\nbreak", "é") }
		return ledger.HeaderRoute{
			Base:    spec.Backend{Name: text()},
			Headers: []match.Condition{{Name: text(), Type: match.Regex, Value: text()}},
			Name:    text(),
			Owner:   text(),
			Target:  spec.Backend{Name: text(), Port: r.Int31n(3)},
		}
	}
	testkit.Property(t, "users' text comes back as it was", generate, func(fresh func() ledger.HeaderRoute) error {
		routes := []ledger.HeaderRoute{fresh()}
		text, err := ledger.Ledger{HeaderRoutes: routes}.Text()
		if err != nil {
			return err
		}
		stored, err := ledger.Read(withRecord(text))
		if err != nil {
			return err
		}
		return testkit.Same(routes, stored.HeaderRoutes)
	})
}
