# Two ALB Ingresses with stickiness of their own, and one for nginx.
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: shop-public
  annotations:
    alb.ingress.kubernetes.io/target-group-attributes: stickiness.enabled=true
    alb.ingress.kubernetes.io/actions.shop-stable: |
      {"type": "forward", "forwardConfig": {
        "targetGroups": [{"serviceName": "shop-stable", "servicePort": 80, "weight": 100}],
        "targetGroupStickinessConfig": {"enabled": true, "durationSeconds": 300}}}
spec:
  ingressClassName: alb
  rules:
    - host: public.example.com
      http:
        paths:
          - path: /
            pathType: Prefix
            backend: {service: {name: shop-stable, port: {name: use-annotation}}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: shop-internal
  annotations:
    alb.ingress.kubernetes.io/target-group-attributes: stickiness.enabled=true
    alb.ingress.kubernetes.io/actions.shop-stable: |
      {"type": "forward", "forwardConfig": {
        "targetGroups": [{"serviceName": "shop-stable", "servicePort": 80, "weight": 100}],
        "targetGroupStickinessConfig": {"enabled": true, "durationSeconds": 60}}}
spec:
  ingressClassName: alb
  rules:
    - host: internal.example.com
      http:
        paths:
          - path: /
            pathType: Prefix
            backend: {service: {name: shop-stable, port: {name: use-annotation}}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: shop-nginx
spec:
  ingressClassName: nginx
  rules:
    - host: shop.example.com
      http:
        paths:
          - path: /
            pathType: Prefix
            backend: {service: {name: shop-stable, port: {number: 80}}}
