# EKS with the Amazon Linux 2023 NVIDIA AMI, beside CPU nodes.
apiVersion: gpuloom.dev/v1alpha1
kind: GPUStack
metadata: {name: gpu}
spec:
  profile: eks-al2023
  nvidia: {}
