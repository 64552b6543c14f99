# NVIDIA GPUs through ResourceClaims, on Kubernetes 1.34.2 or later.
apiVersion: gpuloom.dev/v1alpha1
kind: GPUStack
metadata: {name: gpu}
spec:
  profile: ubuntu
  osVersions: ["24.04"]
  nvidia:
    allocation: dra
    metrics: {enabled: true}
