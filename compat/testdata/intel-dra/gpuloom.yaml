# Intel GPUs through ResourceClaims, on Talos with Kubernetes 1.34 or later.
apiVersion: gpuloom.dev/v1alpha1
kind: GPUStack
metadata: {name: gpu}
spec:
  profile: talos
  intel:
    allocation: dra
    metrics: {enabled: true}
