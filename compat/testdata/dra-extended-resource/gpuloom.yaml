# NVIDIA GPUs through DRA, where pods may still ask for nvidia.com/gpu. It needs Kubernetes 1.36.
apiVersion: gpuloom.dev/v1alpha1
kind: GPUStack
metadata: {name: gpu}
spec:
  profile: ubuntu
  osVersions: ["24.04"]
  nvidia:
    allocation: dra
    dra: {extendedResource: true}
