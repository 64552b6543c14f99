name: gke
# Ubuntu's driver images serve GKE's Ubuntu nodes.
extends: ubuntu
description: Google Kubernetes Engine, on Container-Optimized OS or Ubuntu
os:
  ids: [cos, ubuntu]
  versionPattern: '[0-9]+(\.[0-9]+){0,2}'
  versionExample: "24.04"
  images:
  - {pattern: 'Container-Optimized OS from Google', id: cos}
nodeLabels: {cloud.google.com/gke-nodepool: "*"}
runtimes: [containerd]
criticalPodQuota: true
nvidia:
  driverModes: [preinstalled, container]
  toolkitModes: [container]
  modesReason: GKE's images have no toolkit
  smiPaths: [/home/kubernetes/bin/nvidia/bin/nvidia-smi]
  driverRoot: /home/kubernetes/bin/nvidia
  toolkitDir: /home/kubernetes/bin/nvidia
  noMIGManager: GKE must reboot a node to change its MIG mode; keep only strategy, and give the node pool a gpu-partition-size
  gpuLabels: {cloud.google.com/gke-accelerator: "*"}
  platformPlugin:
    unless: {gke-no-default-nvidia-gpu-device-plugin: "true"}
    turnOff: create the node pool with gpu-driver-version=disabled and the label gke-no-default-nvidia-gpu-device-plugin=true
    noToolkit: true
    namesDeviceFiles: true
