# MPS in two pools: one on the driver container, and one on a host driver.
apiVersion: gpuloom.dev/v1alpha1
kind: GPUStack
metadata: {name: gpu}
spec:
  profile: rhel
  osVersions: ["9"]
  nvidia: {}
  pools:
  - name: shared
    nvidia:
      sharing: {strategy: mps, replicas: 8}
  - name: rpm
    nvidia:
      driver: {mode: preinstalled}
      sharing: {strategy: mps, replicas: 2}
