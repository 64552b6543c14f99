# EKS without NFD: every GPU node is labelled by Karpenter, or by nodeadm with kubelet 1.35 or later.
apiVersion: gpuloom.dev/v1alpha1
kind: GPUStack
metadata: {name: gpu}
spec:
  profile: eks-al2023
  nfd: {mode: none}
  nvidia: {}
