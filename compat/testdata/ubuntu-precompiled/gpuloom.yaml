# Ubuntu with precompiled drivers, which need no compiler and no package mirror.
apiVersion: gpuloom.dev/v1alpha1
kind: GPUStack
metadata: {name: gpu}
spec:
  profile: ubuntu
  osVersions: ["24.04"]
  nvidia:
    driver:
      kernels: [6.8.0-106-generic, 6.8.0-111-generic]
