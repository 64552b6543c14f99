# Constructed example: the EKS nodes that are not managed AL2023 ones. Windows, Fargate and Auto Mode carry every label that would otherwise attract a GPU pod; Bottlerocket has its own plugin; Karpenter's AL2023 node has only Karpenter's GPU label.
apiVersion: v1
kind: List
items:
- apiVersion: v1
  kind: Node
  metadata:
    name: windows
    labels:
      feature.node.kubernetes.io/system-os_release.ID: amzn
      karpenter.k8s.aws/instance-gpu-manufacturer: nvidia
      kubernetes.io/arch: amd64
      kubernetes.io/hostname: windows
      kubernetes.io/os: windows
      nvidia.com/gpu.present: "true"
  status: &ready
    allocatable: {cpu: "4", memory: 16Gi, pods: "58"}
    capacity: {cpu: "4", memory: 16Gi, pods: "58"}
    conditions:
    - {type: Ready, status: "True", reason: KubeletReady}
- apiVersion: v1
  kind: Node
  metadata:
    name: fargate
    labels:
      eks.amazonaws.com/compute-type: fargate
      feature.node.kubernetes.io/system-os_release.ID: amzn
      kubernetes.io/arch: amd64
      kubernetes.io/hostname: fargate
      kubernetes.io/os: linux
      nvidia.com/gpu.present: "true"
  spec:
    taints:
    - {key: eks.amazonaws.com/compute-type, value: fargate, effect: NoSchedule}
  status: *ready
- apiVersion: v1
  kind: Node
  metadata:
    name: auto-mode
    labels:
      eks.amazonaws.com/compute-type: auto
      eks.amazonaws.com/instance-gpu-manufacturer: nvidia
      feature.node.kubernetes.io/system-os_release.ID: amzn
      kubernetes.io/arch: amd64
      kubernetes.io/hostname: auto-mode
      kubernetes.io/os: linux
      nvidia.com/gpu.present: "true"
  status: *ready
- apiVersion: v1
  kind: Node
  metadata:
    name: bottlerocket
    labels:
      feature.node.kubernetes.io/system-os_release.ID: bottlerocket
      kubernetes.io/arch: amd64
      kubernetes.io/hostname: bottlerocket
      kubernetes.io/os: linux
      nvidia.com/gpu.present: "true"
  status: *ready
- apiVersion: v1
  kind: Node
  metadata:
    name: karpenter
    labels:
      karpenter.k8s.aws/instance-gpu-manufacturer: nvidia
      kubernetes.io/arch: amd64
      kubernetes.io/hostname: karpenter
      kubernetes.io/os: linux
  status: *ready
