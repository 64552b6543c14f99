# Intel GPUs on a Talos cluster that already runs NFD.
apiVersion: gpuloom.dev/v1alpha1
kind: GPUStack
metadata: {name: gpu}
spec:
  profile: talos
  nfd: {mode: existing}
  intel: {}
