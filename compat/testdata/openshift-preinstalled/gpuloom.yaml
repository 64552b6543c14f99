# OpenShift whose node image has the driver layered in, but not the toolkit.
apiVersion: gpuloom.dev/v1alpha1
kind: GPUStack
metadata: {name: gpu}
spec:
  profile: openshift
  nfd: {mode: existing}
  nvidia:
    driver: {mode: preinstalled}
    toolkit: {mode: container}
