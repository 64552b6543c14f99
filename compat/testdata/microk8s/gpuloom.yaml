# MicroK8s on Ubuntu, with the driver from apt and the toolkit in a container.
apiVersion: gpuloom.dev/v1alpha1
kind: GPUStack
metadata: {name: gpu}
spec:
  profile: ubuntu
  runtime: microk8s
  nvidia:
    driver: {mode: preinstalled}
    toolkit: {mode: container}
