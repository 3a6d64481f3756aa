# Names the plugin to the controller, which reads this once, when it starts.
# If you have other router plugins, add this entry to your list instead.
apiVersion: v1
kind: ConfigMap
metadata:
  name: argo-rollouts-config
  namespace: argo-rollouts
data:
  trafficRouterPlugins: |
    - name: noclobber/router
      location: file:///plugins/noclobber-router
