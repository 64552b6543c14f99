# A spec that kustomize renders, by running the gpuloom on PATH.
apiVersion: gpuloom.dev/v1alpha1
kind: GPUStack
metadata:
  name: gpu
  annotations:
    config.kubernetes.io/function: |
      exec:
        path: gpuloom
spec:
  profile: talos
  nvidia: {}
