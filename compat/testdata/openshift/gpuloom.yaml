# OpenShift with Red Hat's NFD Operator. A cluster upgrade needs no new render.
apiVersion: gpuloom.dev/v1alpha1
kind: GPUStack
metadata: {name: gpu}
spec:
  profile: openshift
  nfd: {mode: existing}
  nvidia: {}
