# MPS on a host driver, at paths other than the usual ones.
apiVersion: gpuloom.dev/v1alpha1
kind: GPUStack
metadata: {name: gpu}
spec:
  profile: talos
  nvidia:
    sharing: {strategy: mps, replicas: 2, rename: true}
