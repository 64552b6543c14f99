# OKD with the driver in the OS image, and the toolkit from a container.
apiVersion: gpuloom.dev/v1alpha1
kind: GPUStack
metadata: {name: gpu}
spec:
  profile: okd
  nfd: {mode: install}
  nvidia:
    toolkit: {mode: container}
