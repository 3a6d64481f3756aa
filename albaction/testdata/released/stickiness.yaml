# The rollout overrides the user's stickiness.
# "midway" is what commit 4822ec1 made of "manifest". Never generate it again with later code.
manifest:
  metadata:
    annotations:
      alb.ingress.kubernetes.io/actions.shop-stable: '{"type":"forward","forwardConfig":{"targetGroups":[{"serviceName":"shop-stable","servicePort":"http","weight":1}],"targetGroupStickinessConfig":{"enabled":true,"durationSeconds":300}},"note":"mine"}'
      team: web
    name: shop
    namespace: store
  spec:
    rules:
    - host: shop.example.com
      http:
        paths:
        - backend:
            service:
              name: shop-stable
              port:
                name: use-annotation
          path: /
          pathType: Prefix
  status:
    loadBalancer: {}
midway:
  metadata:
    annotations:
      alb.ingress.kubernetes.io/actions.preview: '{"Type":"forward","ForwardConfig":{"TargetGroups":[{"ServiceName":"shop-canary","ServicePort":"http","Weight":100}],"TargetGroupStickinessConfig":{"Enabled":true,"DurationSeconds":60}}}'
      alb.ingress.kubernetes.io/actions.shop-stable: '{"type":"forward","forwardConfig":{"targetGroups":[{"serviceName":"shop-stable","servicePort":"http","weight":70},{"serviceName":"shop-canary","servicePort":"http","weight":30}],"targetGroupStickinessConfig":{"enabled":true,"durationSeconds":60}},"note":"mine"}'
      alb.ingress.kubernetes.io/conditions.preview: '[{"field":"http-header","httpHeaderConfig":{"httpHeaderName":"X-Preview","values":["on"]}}]'
      noclobber/alb: '{"actions":[{"key":"alb.ingress.kubernetes.io/actions.shop-stable","others":[{"added":true,"port":"http","service":"shop-canary"}],"owner":"shop","stable":{"port":"http","service":"shop-stable","was":"1"},"stickiness":{"set":{"durationSeconds":60,"enabled":true},"was":{"durationSeconds":300,"enabled":true}},"total":100}],"routes":[{"base":"shop-stable","headers":{"X-Preview":["on"]},"key":"alb.ingress.kubernetes.io/actions.preview","owner":"shop","stickiness":{"durationSeconds":60,"enabled":true},"target":{"port":"http","service":"shop-canary"}}],"version":1}'
      team: web
    name: shop
    namespace: store
  spec:
    rules:
    - host: shop.example.com
      http:
        paths:
        - backend:
            service:
              name: preview
              port:
                name: use-annotation
          path: /
          pathType: Prefix
        - backend:
            service:
              name: shop-stable
              port:
                name: use-annotation
          path: /
          pathType: Prefix
  status:
    loadBalancer: {}
