# The canary is at 30, beside two experiments.
# "midway" is what commit 4822ec1 made of "manifest". Never generate it again with later code.
manifest:
  metadata:
    annotations:
      alb.ingress.kubernetes.io/actions.shop-stable: '{"type":"forward","forwardConfig":{"targetGroups":[{"serviceName":"shop-stable","servicePort":80}]}}'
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
      alb.ingress.kubernetes.io/actions.shop-stable: '{"type":"forward","forwardConfig":{"targetGroups":[{"serviceName":"shop-stable","servicePort":80,"weight":60},{"serviceName":"shop-canary","servicePort":80,"weight":30},{"serviceName":"shop-trial","servicePort":80,"weight":5},{"targetGroupARN":"arn:trial","weight":5}]}}'
      noclobber/alb: '{"actions":[{"key":"alb.ingress.kubernetes.io/actions.shop-stable","others":[{"added":true,"port":"80","service":"shop-canary"},{"added":true,"port":"80","service":"shop-trial"},{"added":true,"arn":"arn:trial"}],"owner":"shop","stable":{"port":"80","service":"shop-stable","was":"unweighted"},"total":100}],"version":1}'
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
