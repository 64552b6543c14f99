# GB200 racks: the device plugin hands out the GPUs, and ComputeDomains join them across nodes by NVLink.
apiVersion: gpuloom.dev/v1alpha1
kind: GPUStack
metadata: {name: gpu}
spec:
  profile: ubuntu
  osVersions: ["24.04"]
  nvidia:
    driver: {modules: open}
    dra: {computeDomains: true}
