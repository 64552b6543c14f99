# GKE. Nodes keep Google's plugin unless their label turns it off. The pool ubuntu-gpu gets a driver container.
apiVersion: gpuloom.dev/v1alpha1
kind: GPUStack
metadata: {name: gpu}
spec:
  profile: gke
  nvidia:
    metrics: {enabled: true}
  poolLabel: cloud.google.com/gke-nodepool
  pools:
  - name: ubuntu-gpu
    osVersions: ["24.04"]
    nvidia:
      driver: {mode: container}
