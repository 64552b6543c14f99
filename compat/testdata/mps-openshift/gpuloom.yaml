# MPS under CRI-O, on a driver that the Driver Toolkit builds.
apiVersion: gpuloom.dev/v1alpha1
kind: GPUStack
metadata: {name: gpu}
spec:
  profile: openshift
  nfd: {mode: existing}
  osVersions: ["4.20"]
  nvidia:
    sharing: {strategy: mps, replicas: 4}
