# SLES with SUSE's precompiled driver, and a pool whose hosts have their own.
apiVersion: gpuloom.dev/v1alpha1
kind: GPUStack
metadata: {name: gpu}
spec:
  profile: sles
  runtime: rke2
  osVersions: ["15.7"]
  nvidia:
    driver:
      mode: container
      version: "595"
      kernels: [6.4.0-150700.53.90-default]
  pools:
  - name: packaged
    nvidia:
      driver: {mode: preinstalled}
