# An OpenShift older than the release's drivers, so the spec names one that was published for it.
apiVersion: gpuloom.dev/v1alpha1
kind: GPUStack
metadata: {name: gpu}
spec:
  profile: openshift
  nfd: {mode: existing}
  osVersions: ["4.15"]
  nvidia:
    driver: {version: 550.90.07}
