# k0s on Ubuntu, with driver and toolkit in containers, and metrics.
apiVersion: gpuloom.dev/v1alpha1
kind: GPUStack
metadata: {name: gpu}
spec:
  profile: ubuntu
  osVersions: ["24.04"]
  runtime: k0s
  nvidia:
    metrics: {enabled: true}
