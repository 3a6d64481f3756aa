package gatewayroute_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/noclobber/noclobber/gatewayroute"
	"github.com/noclobber/noclobber/internal/testkit"
)

// midRollout returns a route with an added canary, a header route and a record.
func midRollout(t testing.TB, kind string) *gatewayroute.Route {
	router := gatewayroute.Router{Owner: "store/shop", Routes: []string{"shop"}, HeaderRoutes: []string{"preview"}}
	route := newRoute(kind, "shop", at("/a")+`backendRefs: [{name: stable, port: 80, filters: [{type: A}]}]`, at("/old")+legacyOnly)
	changes, err := router.SetWeights([]*gatewayroute.Route{route}, canaryAt(50))
	testkit.OK(t, err)
	changes, err = router.SetHeaderRoute(changes.Update, preview())
	testkit.OK(t, err)
	return changes.Update[0]
}

// tryEveryVerb requires that nothing panics or writes to the route, that a weight
// of 0 gives no error, and that each verb's result needs no further write.
func tryEveryVerb(t *testing.T, route *gatewayroute.Route) {
	router := gatewayroute.Router{
		Owner:        "store/shop",
		Routes:       []string{"shop"},
		HeaderRoutes: []string{"preview", "beta"},
		Gone:         func(owner string) bool { return owner == "store/gone" },
	}
	type routes = []*gatewayroute.Route
	verbs := map[string]func(routes) (gatewayroute.Changes, error){
		"raise":   func(live routes) (gatewayroute.Changes, error) { return router.SetWeights(live, canaryAt(60)) },
		"lower":   func(live routes) (gatewayroute.Changes, error) { return router.SetWeights(live, onPort80(10)) },
		"header":  func(live routes) (gatewayroute.Changes, error) { return router.SetHeaderRoute(live, preview()) },
		"zero":    func(live routes) (gatewayroute.Changes, error) { return router.SetWeights(live, canaryAt(0)) },
		"remove":  func(live routes) (gatewayroute.Changes, error) { return router.RemoveHeaderRoutes(live, "beta"), nil },
		"abort":   func(live routes) (gatewayroute.Changes, error) { return router.Abort(live, canaryAt(0)), nil },
		"invalid": func(live routes) (gatewayroute.Changes, error) { return router.Abort(live, gatewayroute.Split{}), nil },
		"release": func(live routes) (gatewayroute.Changes, error) { return router.Release(live), nil },
	}
	before := fmt.Sprint(route.Object)
	_, ownersErr := gatewayroute.Owners(route)
	findings := gatewayroute.Check(route, service("store", "stable"))
	testkit.Equal(t, ownersErr != nil, slices.Contains(codesOf(findings), unreadableRecord))

	for name, verb := range verbs {
		changes, err := verb(routes{route})
		if err != nil && len(changes.Update) > 0 {
			t.Fatalf("%s writes beside the error %v", name, err)
		}
		if len(changes.Update) == 0 {
			continue
		}
		_, err = gatewayroute.Owners(changes.Update[0])
		if ownersErr == nil && err != nil {
			t.Fatalf("%s breaks the record: %v", name, err)
		}
		repeat, _ := verb(changes.Update)
		// The record of a malformed route waits for a repair, which the first write may be.
		if len(repeat.Update) > 0 && !slices.Contains(codesOf(findings), malformedRoute) {
			t.Fatalf("a repeat of %s on %v writes: %v", name, before, testkit.Same(changes.Update, repeat.Update))
		}
	}
	testkit.Equal(t, before, fmt.Sprint(route.Object))
}

// replaceValue replaces the nth value of a tree, counted depth first.
func replaceValue(tree any, n *int, replacement any) any {
	*n--
	if *n == -1 {
		return replacement
	}
	switch typed := tree.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(typed)) {
			typed[key] = replaceValue(typed[key], n, replacement)
		}
	case []any:
		for i := range typed {
			typed[i] = replaceValue(typed[i], n, replacement)
		}
	}
	return tree
}

// FuzzRoute puts JSON in place of two values of a route in mid-rollout.
func FuzzRoute(f *testing.F) {
	values := []string{
		`null`, `"stable"`, `"canary"`, `1.5`, `0`, `90`, `[null]`, `{}`,
		`[{"name":"canary","port":80},{"name":"canary","port":81},{"name":"stable","port":80,"weight":3}]`,
		`[{"path":{"type":"RegularExpression","value":"/a.*"},"queryParams":[{"name":"q","value":"1"}]}]`,
	}
	for place := range uint8(75) {
		f.Add(place%5 == 0, place, values[int(place)%len(values)], place*7, values[int(place)%7])
	}
	starts := map[bool]*gatewayroute.Route{false: midRollout(f, "HTTPRoute"), true: midRollout(f, "GRPCRoute")}
	f.Fuzz(func(t *testing.T, isGRPC bool, firstPlace uint8, first string, secondPlace uint8, second string) {
		route := starts[isGRPC].DeepCopy()
		replace := func(place uint8, text string) {
			var value any
			err := json.Unmarshal([]byte(text), &value)
			if err != nil {
				value = text
			}
			n := int(place)
			route.Object, _ = replaceValue(route.Object, &n, value).(map[string]any)
		}
		replace(firstPlace, first)
		replace(secondPlace, second)
		tryEveryVerb(t, route)
	})
}

func FuzzRecord(f *testing.F) {
	start := midRollout(f, "HTTPRoute")
	f.Add(start.GetAnnotations()[gatewayroute.RecordKey])
	f.Add(`{"claims":[{"keys":[0],"moved":true,"others":[{"backend":{"name":"canary","port":80},"was":"3"}],"owner":"store/gone",` +
		`"stable":{"added":true,"backend":{"name":"stable","port":80}},"total":100}],"version":1}`)
	f.Add(`{"version":2}`)
	f.Add(`null`)
	f.Fuzz(func(t *testing.T, record string) {
		route := start.DeepCopy()
		route.SetAnnotations(map[string]string{gatewayroute.RecordKey: record})
		tryEveryVerb(t, route)
	})
}
