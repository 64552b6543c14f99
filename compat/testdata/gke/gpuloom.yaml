# GKE. Nodes keep Google's plugin unless their label turns it off, and then they get ours.
apiVersion: gpuloom.dev/v1alpha1
kind: GPUStack
metadata: {name: gpu}
spec:
  profile: gke
  nvidia:
    metrics: {enabled: true}
