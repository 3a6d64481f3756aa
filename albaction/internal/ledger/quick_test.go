package ledger

import (
	"fmt"
	"strings"
	"testing"

	"github.com/noclobber/noclobber/internal/record"
	"github.com/noclobber/noclobber/internal/testkit"
)

const commonRecord = `{"actions":[{"key":"x.io/actions.shop","others":[{"added":true,"port":"80","service":"canary"}],` +
	`"owner":"shop","stable":{"port":"80","service":"stable","was":"1"},"total":100}],"version":1}`

// editsOfRecord are ways in which a record can differ from the common one. Each
// gives a text and what takes its place.
var editsOfRecord = [][2]string{
	{`,`, " ,\n"},
	{`"shop"`, `"sh\"op\u00e9"`},
	{`"shop"`, `"\ud800"`},
	{`"shop"`, "\"\xff\""},
	{`"shop"`, `null`},
	{`"owner"`, `"\u006fwner"`},
	{`"owner"`, `"Owner"`},
	{`"owner"`, `"owner":"first","owner"`},
	{`"port"`, `"name":"vm","port"`},
	{`"80"`, `80`},
	{`true`, `false`},
	{`true`, `"true"`},
	{`100`, `-0`},
	{`100`, `1e2`},
	{`100`, `100.0`},
	{`100`, `4294967396`},
	{`,"total":100`, ``},
	{`[{"added"`, `[{},{"added"`},
	{`[{"added"`, `[null,{"added"`},
	{`"version":1`, `"version":2`},
	{`"version":1`, `"version":1,"x":1`},
	{`"version":1}`, `"version":1}}`},
}

func genRecord(r testkit.Rand) string {
	text := commonRecord
	for range r.Intn(3) {
		edit := testkit.Pick(r, editsOfRecord...)
		text = strings.Replace(text, edit[0], edit[1], 1)
	}
	return text
}

func TestDecodeQuickly(t *testing.T) {
	_, ok := decodeQuickly(commonRecord)
	testkit.Equal(t, true, ok)

	testkit.Property(t, "it agrees with record.Read, or gives up", genRecord, func(fresh func() string) error {
		quick, ok := decodeQuickly(fresh())
		if !ok {
			return nil
		}
		want, err := record.Read[storedLedger](Key, fresh())
		if err != nil {
			return fmt.Errorf("it accepts what record.Read refuses: %w", err)
		}
		return testkit.Same(want, quick)
	})
}
