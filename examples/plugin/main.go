// The plugin command is noclobber/router, a traffic router plugin for stock
// Argo Rollouts. The controller starts it; README.md shows the set-up.
//
// plugin.go has the methods that the controller calls. Each of them picks a
// direction (direction.go) and asks every Router for a plan (alb.go, nginx.go,
// gateway.go). call.go then makes the writes, and events.go shows the findings.
package main

import (
	"github.com/argoproj/argo-rollouts/rollout/trafficrouting/plugin/rpc"
	goplugin "github.com/hashicorp/go-plugin"
)

func main() {
	// Argo Rollouts fixes each of these names and values.
	goplugin.Serve(&goplugin.ServeConfig{
		HandshakeConfig: goplugin.HandshakeConfig{
			ProtocolVersion:  1,
			MagicCookieKey:   "ARGO_ROLLOUTS_RPC_PLUGIN",
			MagicCookieValue: "trafficrouter",
		},
		Plugins: goplugin.PluginSet{
			"RpcTrafficRouterPlugin": &rpc.RpcTrafficRouterPlugin{Impl: &plugin{}},
		},
	})
}
