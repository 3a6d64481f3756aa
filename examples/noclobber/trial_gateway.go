package main

import (
	"cmp"
	"fmt"
	"strings"

	library "github.com/noclobber/noclobber"
	"github.com/noclobber/noclobber/gatewayroute"
)

// gatewayRouter maps a Rollout's gateway block to a gatewayroute.Router, as the plugin does.
type gatewayRouter struct {
	rollout *rollout
	block   *gatewayBlock
	router  gatewayroute.Router
	heldObjects[*gatewayroute.Route]
}

func (t *trial) gatewayRouter(block *gatewayBlock) *gatewayRouter {
	manifests := t.objects.routes.named(t.doc, block.names()...)
	held := heldObjects[*gatewayroute.Route]{manifests: manifests, live: hold(t, manifests)}
	namespace := t.doc.namespace
	var possibleNames []string
	for _, route := range held.live {
		namespace = cmp.Or(namespace, route.GetNamespace())
		possibleNames = appendTexts(possibleNames, route.Object["spec"])
	}
	router := gatewayroute.Router{
		Owner:        namespace + "/" + t.doc.name,
		Routes:       block.names(),
		HeaderRoutes: t.rollout.managedRoutes(),
		Gone: func(owner string) bool {
			name, isRolloutName := strings.CutPrefix(owner, namespace+"/")
			return isRolloutName && t.isGone(name)
		},
		Services: t.services(possibleNames),
	}
	return &gatewayRouter{rollout: t.rollout, block: block, router: router, heldObjects: held}
}

func (r *gatewayRouter) setWeights(wanted stepWeights) ([]library.Finding, error) {
	changes, err := r.router.SetWeights(r.live, r.split(wanted))
	return r.write(changes), err
}

func (r *gatewayRouter) setHeaderRoute(route *headerRoute) ([]library.Finding, error) {
	if len(route.Match) == 0 {
		return r.write(r.router.RemoveHeaderRoutes(r.live, route.Name)), nil
	}
	var headers []gatewayroute.Header
	for _, match := range route.Match {
		header := gatewayroute.Header{Name: match.HeaderName}
		value := match.HeaderValue
		switch {
		case value.Exact != "":
			header.Type = gatewayroute.Exact
		case value.Prefix != "":
			header.Type = gatewayroute.Prefix
		case value.Regex != "":
			header.Type = gatewayroute.Regex
		default:
			return nil, fmt.Errorf("the header %q needs an exact, a prefix or a regex value", match.HeaderName)
		}
		header.Value = cmp.Or(value.Exact, value.Prefix, value.Regex)
		headers = append(headers, header)
	}
	stable, canary := r.rollout.services()
	changes, err := r.router.SetHeaderRoute(r.live, gatewayroute.HeaderRoute{
		Name:           route.Name,
		Base:           gatewayroute.Backend{Name: stable},
		Target:         gatewayroute.Backend{Name: canary},
		Headers:        headers,
		CopyNamedRules: r.block.CopyNamedRules,
	})
	return r.write(changes), err
}

func (r *gatewayRouter) tryAbort() []library.Finding {
	return r.router.Abort(r.live, r.split(stepWeights{})).Findings
}

func (r *gatewayRouter) write(changes gatewayroute.Changes) []library.Finding {
	applyUpdates(r.live, changes.Update)
	return changes.Findings
}

func (r *gatewayRouter) split(wanted stepWeights) gatewayroute.Split {
	stable, canary := r.rollout.services()
	split := gatewayroute.Split{
		Stable: gatewayroute.Backend{Name: stable},
		Others: []gatewayroute.Backend{{Name: canary, Weight: wanted.canary}},
		Total:  r.rollout.totalWeight(),
		Rules:  r.block.Rules,
	}
	for _, experiment := range wanted.experiments {
		split.Others = append(split.Others, gatewayroute.Backend{Name: experiment.service, Weight: experiment.weight})
	}
	return split
}
