apiVersion: resource.nvidia.com/v1beta1
kind: ComputeDomain
metadata: {name: rack}
spec:
  channel:
    resourceClaimTemplate: {name: channel}
