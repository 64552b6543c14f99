name: eks-bottlerocket
description: Amazon EKS on Bottlerocket's NVIDIA variant
os:
  ids: [bottlerocket]
  versionPattern: 'v?[0-9]+\.[0-9]+(\.[0-9]+)?'
  versionExample: 1.63.0
  images:
  # The other variants are under generic.
  - {pattern: 'Bottlerocket OS ([0-9.]+) \(.*-nvidia\b.*\)', id: bottlerocket, versionID: '${1}'}
runtimes: [containerd]
nvidia:
  driverModes: [preinstalled]
  toolkitModes: [preinstalled]
  modesReason: the NVIDIA variant has both driver and toolkit, and its root is read-only
  # Older versions have only the second.
  smiPaths: [/usr/bin/nvidia-smi, /usr/libexec/nvidia/tesla/bin/nvidia-smi]
  defaultRuntime: true
  # Its runtime ignores NVIDIA_VISIBLE_DEVICES in a container that is not privileged.
  deviceListStrategy: volume-mounts
  noMIGManager: Bottlerocket partitions the GPUs itself; keep only strategy, and use its settings.kubelet-device-plugins.nvidia
  platformLabels: true
  platformPlugin:
    turnOff: set settings.kubelet-device-plugins.nvidia.enabled to false, which needs Bottlerocket 1.63.0
    turnOffVersions: 'v?(1\.(6[3-9]|[7-9][0-9]|[0-9]{3})|[2-9]\.[0-9]+)(\..+)?'
