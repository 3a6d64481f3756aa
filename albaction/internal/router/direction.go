package router

import (
	"github.com/noclobber/noclobber/albaction/internal/rules"
	"github.com/noclobber/noclobber/albaction/internal/weights"
	"github.com/noclobber/noclobber/internal/routing"
)

// directionOf compares the request with the weights on the named Ingresses. If
// it can read none there, it looks at the other Ingresses that the owner holds,
// and then at the recorded actions that the request does not name.
func (c *call) directionOf(request *Request) routing.Direction {
	step := routing.Step{Others: routing.Share{Total: int64(request.Split.Total)}}
	for _, other := range request.Split.Others {
		step.Others.Weight += int64(max(other.Weight, 0))
	}
	observedNamed := false
	for _, e := range c.edits {
		if !e.named && observedNamed {
			break
		}
		for _, name := range request.Actions {
			key := c.Owner.Key(name)
			isInUse := rules.RoutesTo(e.original, name) || e.ownsAction(key)
			if isInUse && e.isAvailable(key) {
				weights.Observe(e.draft, key, &request.Split, &step)
				observedNamed = e.named
			}
		}
	}
	if !step.HasSeenWeights() {
		c.observeRecordedActions(request, &step)
	}
	return step.Direction()
}

func (c *call) observeRecordedActions(request *Request, step *routing.Step) {
	for _, e := range c.edits {
		for _, entry := range weights.EntriesFor(e.draft, &request.Split) {
			weights.Observe(e.draft, entry.Key, &request.Split, step)
		}
	}
}
