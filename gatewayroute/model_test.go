package gatewayroute_test

import (
	"testing"

	"github.com/noclobber/noclobber/internal/testkit"
	"github.com/noclobber/noclobber/internal/testkit/gatewaymodel"
)

func TestRolloutsBesideAUser(t *testing.T) {
	counts := map[string]int{}
	start := func(r testkit.Rand) *gatewaymodel.World {
		server := gatewaymodel.StandIn{DropsRuleNames: r.OneIn(4)}
		world, err := gatewaymodel.NewWorld(r, server, "store", "HTTPRoute", "HTTPRoute", "HTTPRoute", "GRPCRoute", "TCPRoute", "TLSRoute")
		testkit.OK(t, err)
		world.Counts = counts
		return world
	}
	testkit.Stateful(t, 120, start, (*gatewaymodel.World).Step)

	t.Log(counts)
	for _, judged := range []string{"split rule", "at rest", "promotion", "request to a header rule", "header route refused"} {
		if counts[judged] < 10 {
			t.Errorf("the sequences judged %q only %d times", judged, counts[judged])
		}
	}
}
