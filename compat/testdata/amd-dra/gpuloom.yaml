# AMD GPUs through ResourceClaims, on Kubernetes 1.34 or later.
apiVersion: gpuloom.dev/v1alpha1
kind: GPUStack
metadata: {name: gpu}
spec:
  profile: ubuntu
  amd:
    allocation: dra
    metrics: {enabled: true}
