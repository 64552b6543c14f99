# Any Linux with its own driver and toolkit, sharing each GPU through MPS.
apiVersion: gpuloom.dev/v1alpha1
kind: GPUStack
metadata: {name: gpu}
spec:
  profile: generic
  nvidia:
    sharing: {strategy: mps, replicas: 4}
