# The user's own group comes on top of the rollout's weights.
# "midway" is what commit 4822ec1 made of "manifest". Never generate it again with later code.
manifest:
  metadata:
    annotations:
      alb.ingress.kubernetes.io/actions.shop-stable: '{"type":"forward","forwardConfig":{"targetGroups":[{"serviceName":"shop-stable","servicePort":80,"weight":100},{"targetGroupARN":"arn:vm","weight":20}]}}'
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
      alb.ingress.kubernetes.io/actions.shop-stable: '{"type":"forward","forwardConfig":{"targetGroups":[{"serviceName":"shop-stable","servicePort":80,"weight":70},{"targetGroupARN":"arn:vm","weight":20},{"serviceName":"shop-canary","servicePort":80,"weight":30}]}}'
      noclobber/alb: '{"actions":[{"key":"alb.ingress.kubernetes.io/actions.shop-stable","others":[{"added":true,"port":"80","service":"shop-canary"}],"owner":"shop","stable":{"port":"80","service":"shop-stable"},"total":100}],"version":1}'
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
