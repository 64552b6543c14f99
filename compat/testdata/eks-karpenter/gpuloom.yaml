# EKS with Karpenter: whole GPUs, but time-sliced in the NodePools for notebooks and development.
apiVersion: gpuloom.dev/v1alpha1
kind: GPUStack
metadata: {name: gpu}
spec:
  profile: eks-al2023
  nvidia:
    metrics:
      enabled: true
      serviceMonitor:
        labels: {release: monitoring}
        interval: 30s
  poolLabel: karpenter.sh/nodepool
  pools:
  - name: sliced
    values: [notebooks, development]
    nvidia:
      sharing: {replicas: 8, rename: true}
