package ledger_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/noclobber/noclobber/albaction/internal/forward"
	"github.com/noclobber/noclobber/albaction/internal/ledger"
	"github.com/noclobber/noclobber/internal/testkit"
)

func ExampleLedger_Encode() {
	var l ledger.Ledger
	l.PutAction(ledger.Action{
		Key:   "x.io/actions.shop",
		Owner: "shop",
		Claim: ledger.Claim{Stable: ledger.Held{Backend: forward.Backend{Name: "legacy"}}, Total: 100},
	})
	fmt.Println(l.Encode())
	// Output: {"actions":[{"key":"x.io/actions.shop","owner":"shop","stable":{"name":"legacy"},"total":100}],"version":1}
}

const stored = `{"actions":[{"key":"x.io/actions.shop","others":[{"added":true,"arn":"arn:1"}],"owner":"shop",` +
	`"stable":{"port":"80","service":"stable","was":"unweighted"},"total":100}],` +
	`"routes":[{"base":"shop","headers":{"X-A":["1"]},"key":"x.io/actions.hdr","owner":"preview","target":{"name":"vm"}}],"version":1}`

func TestReadKeepsEverything(t *testing.T) {
	l, err := ledger.Read(map[string]string{ledger.Key: stored})
	testkit.OK(t, err)
	testkit.Equal(t, stored, l.Encode())
	testkit.Equal(t, []string{"shop", "preview"}, l.Owners())
	testkit.Equal(t, false, l.Changed())

	l.Delete("x.io/actions.shop")
	l.Delete("x.io/actions.hdr")
	testkit.Equal(t, true, l.Changed())
	testkit.Equal(t, "", l.Encode())
}

func TestReadRefuses(t *testing.T) {
	for name, c := range map[string]struct{ old, replacement, want string }{
		"an entry without an owner":    {`"owner":"shop"`, `"owner":""`, "lacks its key or owner"},
		"a key that is no action's":    {"actions.shop", "shop", "lacks its key or owner"},
		"a key in two entries":         {"actions.hdr", "actions.shop", "repeats a key"},
		"a total over the limit":       {`"total":100`, `"total":1000`, "out of range"},
		"a Service without a port":     {`"port":"80",`, "", "target is not valid"},
		"a target with two names":      {`"arn":"arn:1"`, `"arn":"arn:1","name":"n"`, "target is not valid"},
		"a route that is its own base": {`"base":"shop"`, `"base":"hdr"`, "route is not valid"},
		"a newer version":              {`"version":1`, `"version":99`, "newer"},
	} {
		t.Run(name, func(t *testing.T) {
			l, err := ledger.Read(map[string]string{ledger.Key: strings.Replace(stored, c.old, c.replacement, 1)})
			if err == nil || !strings.Contains(err.Error(), c.want) {
				t.Fatalf("the error is %v, and should mention %q", err, c.want)
			}
			testkit.Equal(t, "", l.Encode())
		})
	}
}
