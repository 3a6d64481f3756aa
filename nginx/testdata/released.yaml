# What Plan left in mid-rollout at commit 4822ec1. Every later release must read it: never edit this file.
- metadata:
    annotations:
      nginx.ingress.kubernetes.io/load-balance: ewma
    name: a
    namespace: store
  spec:
    ingressClassName: nginx
    rules:
    - host: a.test
      http:
        paths:
        - backend:
            service:
              name: shop-stable
              port:
                number: 80
          path: /
          pathType: Prefix
  status:
    loadBalancer: {}
- metadata:
    annotations:
      kubernetes.io/ingress.class: nginx
    name: b
    namespace: store
  spec:
    rules:
    - host: b.test
      http:
        paths:
        - backend:
            service:
              name: shop-stable
              port:
                number: 80
          path: /
          pathType: Prefix
  status:
    loadBalancer: {}
- metadata:
    annotations:
      metrics.example.org/probe: "on"
      nginx.ingress.kubernetes.io/canary: "true"
      nginx.ingress.kubernetes.io/canary-by-header: X-Preview
      nginx.ingress.kubernetes.io/canary-weight: "300"
      nginx.ingress.kubernetes.io/canary-weight-total: "1000"
      nginx.ingress.kubernetes.io/load-balance: ewma
      noclobber/metadata: '{"annotations":{"metrics.example.org/probe":{"hash":"b8d31e852725afb1","owners":["web"]},"nginx.ingress.kubernetes.io/load-balance":{"hash":"a109bd2a7bc6aea7","owners":["web"]}},"labels":{"tier":{"hash":"4b5e57f6eb2f42b9","owners":["web"]}},"version":1}'
    labels:
      tier: web
    name: web-a-canary
    namespace: store
    ownerReferences:
    - apiVersion: argoproj.io/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: Rollout
      name: web
      uid: uid-1
  spec:
    ingressClassName: nginx
    rules:
    - host: a.test
      http:
        paths:
        - backend:
            service:
              name: shop-next
              port:
                number: 80
          path: /
          pathType: Prefix
  status:
    loadBalancer: {}
- metadata:
    annotations:
      kubernetes.io/ingress.class: nginx
      metrics.example.org/probe: "on"
      nginx.ingress.kubernetes.io/canary: "true"
      nginx.ingress.kubernetes.io/canary-by-header: X-Preview
      nginx.ingress.kubernetes.io/canary-weight: "300"
      nginx.ingress.kubernetes.io/canary-weight-total: "1000"
      noclobber/metadata: '{"annotations":{"metrics.example.org/probe":{"hash":"b8d31e852725afb1","owners":["web"]}},"labels":{"tier":{"hash":"4b5e57f6eb2f42b9","owners":["web"]}},"version":1}'
    labels:
      tier: web
    name: web-b-canary
    namespace: store
    ownerReferences:
    - apiVersion: argoproj.io/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: Rollout
      name: web
      uid: uid-1
  spec:
    rules:
    - host: b.test
      http:
        paths:
        - backend:
            service:
              name: shop-next
              port:
                number: 80
          path: /
          pathType: Prefix
  status:
    loadBalancer: {}
