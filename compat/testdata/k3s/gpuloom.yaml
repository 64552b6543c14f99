# k3s on Ubuntu, with the driver and toolkit from apt.
apiVersion: gpuloom.dev/v1alpha1
kind: GPUStack
metadata: {name: gpu}
spec:
  profile: ubuntu
  runtime: k3s
  nvidia:
    driver: {mode: preinstalled}
