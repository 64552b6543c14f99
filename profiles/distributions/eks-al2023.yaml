name: eks-al2023
description: Amazon EKS on the Amazon Linux 2023 NVIDIA AMI
os:
  ids: [amzn]
  versionPattern: '2023(\.[0-9]+)*'
  versionExample: "2023"
  images:
  - {pattern: 'Amazon Linux ([0-9]+).*', id: amzn, versionID: '${1}'}
runtimes: [containerd]
nvidia:
  driverModes: [preinstalled]
  toolkitModes: [preinstalled]
  modesReason: the NVIDIA AMI has both driver and toolkit, and NVIDIA builds no driver image for Amazon Linux
  smiPaths: [/usr/bin/nvidia-smi]
  defaultRuntime: true
  platformLabels: true
