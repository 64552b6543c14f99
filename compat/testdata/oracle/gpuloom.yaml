# Oracle Linux. OKE's nodes keep its plugin unless their label turns it off.
apiVersion: gpuloom.dev/v1alpha1
kind: GPUStack
metadata: {name: gpu}
spec:
  profile: oracle
  runtime: crio
  nvidia: {}
