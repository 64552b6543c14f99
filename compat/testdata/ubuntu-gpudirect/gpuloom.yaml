# Ubuntu with GPUDirect RDMA over the host's MOFED, GPUDirect Storage and GDRCopy.
apiVersion: gpuloom.dev/v1alpha1
kind: GPUStack
metadata: {name: gpu}
spec:
  profile: ubuntu
  osVersions: ["24.04"]
  nvidia:
    driver: {modules: open, rdma: true, hostMOFED: true, gds: true, gdrcopy: true}
