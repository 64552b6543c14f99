# Flatcar with its own driver and the nvidia-runtime system extension.
apiVersion: gpuloom.dev/v1alpha1
kind: GPUStack
metadata: {name: gpu}
spec:
  profile: flatcar
  nvidia: {}
