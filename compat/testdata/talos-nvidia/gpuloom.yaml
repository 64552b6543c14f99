# Talos with NVIDIA's system extensions.
apiVersion: gpuloom.dev/v1alpha1
kind: GPUStack
metadata: {name: gpu}
spec:
  profile: talos
  osVersions: [v1.12.6]
  nvidia: {}
