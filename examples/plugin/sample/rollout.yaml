apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata:
  name: shop
spec:
  replicas: 4
  selector:
    matchLabels:
      app: shop
  template:
    metadata:
      labels:
        app: shop
    spec:
      containers:
        - name: shop
          image: nginx:1.27
          ports:
            - containerPort: 80
  strategy:
    canary:
      stableService: shop-stable
      canaryService: shop-canary
      trafficRouting:
        plugins:
          noclobber/router:
            alb:
              ingresses: [shop-public, shop-internal]
              servicePort: 80
            nginx:
              stableIngress: shop-nginx
              additionalIngressAnnotations:
                canary-by-header: X-Canary
      steps:
        - setWeight: 10
        - pause: {}
        - setWeight: 50
        - pause: {}
