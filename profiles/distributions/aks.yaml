name: aks
description: Azure Kubernetes Service, with the driver that AKS installs
os:
  ids: [ubuntu, azurelinux]
  versionPattern: '[0-9]+(\.[0-9]+){0,2}'
  versionExample: "24.04"
  images:
  - {pattern: 'Microsoft Azure Linux ([0-9]+\.[0-9]+).*', id: azurelinux, versionID: '${1}'}
nodeLabels: {kubernetes.azure.com/cluster: "*"}
runtimes: [containerd]
nvidia:
  driverModes: [preinstalled]
  toolkitModes: [preinstalled]
  modesReason: AKS installs both driver and toolkit (a node pool made with --gpu-driver none takes the profile ubuntu)
  smiPaths: [/usr/bin/nvidia-smi]
  defaultRuntime: true
  runtimeHandler: nvidia-container-runtime
  gpuLabels: {kubernetes.azure.com/accelerator: nvidia}
  platformPlugin:
    when: {kubernetes.azure.com/dcgm-exporter: enabled}
    turnOff: use a node pool without --enable-managed-gpu
    hasExporter: true
