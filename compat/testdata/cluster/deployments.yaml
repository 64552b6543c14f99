items:
- metadata: {name: operator, namespace: gpu-operator, uid: operator}
  spec:
    replicas: 1
    selector:
      matchLabels: {app: gpu-operator}
    template:
      metadata:
        labels: {app: gpu-operator}
      spec:
        containers: [{name: operator}]
