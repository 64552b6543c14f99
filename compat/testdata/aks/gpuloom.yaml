# AKS. Pools with managed GPUs keep their own plugin and exporter, and the others get ours.
apiVersion: gpuloom.dev/v1alpha1
kind: GPUStack
metadata: {name: gpu}
spec:
  profile: aks
  nvidia:
    metrics: {enabled: true}
