# AMD MI300X servers with ROCm's driver on the host, offering each kind of partition by its own name.
apiVersion: gpuloom.dev/v1alpha1
kind: GPUStack
metadata: {name: gpu}
spec:
  profile: ubuntu
  amd:
    resourceNaming: mixed
    metrics: {enabled: true}
