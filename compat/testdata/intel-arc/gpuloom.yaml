# Only the Arc A310 cards, not the integrated GPUs beside them, with metrics.
apiVersion: gpuloom.dev/v1alpha1
kind: GPUStack
metadata: {name: gpu}
spec:
  profile: ubuntu
  intel:
    devices:
      allow: ["0x56a6"]
    metrics: {enabled: true}
