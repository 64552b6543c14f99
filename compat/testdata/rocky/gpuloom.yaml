# Rocky Linux 9, with a pool of hosts that get their driver and toolkit from RPMs.
apiVersion: gpuloom.dev/v1alpha1
kind: GPUStack
metadata: {name: gpu}
spec:
  profile: rocky
  osVersions: ["9"]
  nvidia: {}
  pools:
  - name: rpm
    nvidia:
      driver: {mode: preinstalled}
