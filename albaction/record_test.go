package albaction_test

import (
	"strings"
	"testing"

	"github.com/noclobber/noclobber/albaction"
	"github.com/noclobber/noclobber/internal/testkit"
)

// recordV1 is a stored format. Later releases must go on reading it.
const recordV1 = `{"actions":[{"key":"alb.ingress.kubernetes.io/actions.shop-stable",` +
	`"others":[{"added":true,"port":"80","service":"shop-canary"},{"added":true,"arn":"arn:1"},{"added":true,"name":"vm"}],` +
	`"owner":"shop","stable":{"port":"80","service":"shop-stable","was":"unweighted"},` +
	`"stickiness":{"set":{"durationSeconds":60,"enabled":true},"was":{"durationSeconds":300,"enabled":true}},"total":100}],` +
	`"routes":[{"base":"shop-stable","headers":{"X-A":["1"]},"key":"alb.ingress.kubernetes.io/actions.hdr","owner":"shop",` +
	`"stickiness":{"enabled":false},"target":{"port":"80","service":"shop-canary"}}],"version":1}`

func midRollout(t testing.TB) (start, midway *Ingress) {
	start = ingress(strings.Replace(lone, "]", `],"targetGroupStickinessConfig":{"enabled":true,"durationSeconds":300}`, 1))
	s, r := canaryAt(10), route("hdr")
	s.Others = append(s.Others, Target{ARN: "arn:1"}, Target{Name: "vm"})
	s.Stickiness, r.Stickiness = &Stickiness{Enabled: true, DurationSeconds: 60}, &Stickiness{}
	return start, apply(t, start, weigh(shop, s), setRoute(shop, r))
}

func TestRecordV1(t *testing.T) {
	start, midway := midRollout(t)
	testkit.Equal(t, recordV1, midway.Annotations[recordKey])
	for _, stored := range []string{recordV1, strings.ReplaceAll(recordV1, ",", ",\n ")} {
		testkit.Equal(t, start, apply(t, annotated(midway, recordKey, stored), release("shop")))
	}
}

func TestUnreadableRecord(t *testing.T) {
	overwrite := split(func(s *albaction.Split) { s.Overwrite = true })
	changed := func(old, with string) string { return strings.Replace(recordV1, old, with, 1) }
	for record, want := range map[string]string{
		"":                                            "unreadable",
		recordV1[:50]:                                 "unreadable",
		`{"shop":["a"]}`:                              "no valid version",
		changed(`"total"`, `"extra":1,"total"`):       "unknown",
		changed(`"base"`, `"extra":1,"base"`):         "unknown",
		changed(`"total":100`, `"total":0`):           "out of range",
		changed(`"unweighted"`, `"1,\"x\":1"`):        "not valid",
		changed(`{"X-A":["1"]}`, `{}`):                "not valid",
		changed(`actions.hdr`, `actions.shop-stable`): "repeats a key",
		changed(`"version":1`, `"version":2`):         "newer",
	} {
		ing := ingress(lone, recordKey, record)
		for _, e := range []edit{weigh(shop, canaryAt(0)), setRoute(shop, route("hdr")), removeRoutes(shop), release("shop")} {
			refuse(t, ing, e, recordKey, want)
		}
		_, err := albaction.Owners(ing)
		testkit.Refused(t, err, want)
		if want == "newer" {
			refuse(t, ing, overwrite, want)
			continue
		}
		testkit.Equal(t, apply(t, ingress(lone), overwrite), apply(t, ing, overwrite))
	}

	theirs := ingress(lone, recordKey, strings.Replace(changed(`"version":1`, `"version":2`), `"shop"`, `"other"`, 1))
	refuseAsNotOwned(t, theirs, overwrite, "newer")
}
