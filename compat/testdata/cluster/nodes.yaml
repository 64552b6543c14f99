# This directory is a broken cluster that makes check, doctor and the bundle print every key that they have.
apiVersion: v1
kind: List
items:
- apiVersion: v1
  kind: Node
  metadata:
    name: gpu
    labels:
      kubernetes.io/os: linux
      kubernetes.io/arch: amd64
      feature.node.kubernetes.io/system-os_release.ID: ubuntu
      feature.node.kubernetes.io/system-os_release.VERSION_ID: "24.04"
      nvidia.com/gpu.present: "true"
  status:
    conditions: [{type: Ready, status: "True"}]
    nodeInfo: {osImage: Ubuntu 24.04.3 LTS, kubeletVersion: v1.34.3, containerRuntimeVersion: "containerd://2.3.4"}
