# Talos with an Intel Arc card or integrated GPU.
apiVersion: gpuloom.dev/v1alpha1
kind: GPUStack
metadata: {name: gpu}
spec:
  profile: talos
  intel: {}
