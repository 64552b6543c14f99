name: generic
description: Any Linux that has its own drivers
os:
  versionPattern: '[A-Za-z0-9._-]+'
  versionExample: "12"
  # Editions of another profile's OS that lack the driver which that profile counts on.
  images:
  - {pattern: 'Bottlerocket OS ([0-9.]+) \(.+\)', id: bottlerocket, versionID: '${1}'}
runtimes: [containerd, crio, k3s, rke2, k0s, microk8s]
nvidia:
  driverModes: [preinstalled]
  toolkitModes: [preinstalled, container]
  modesReason: a driver image is built for one OS, and this profile names none
  smiPaths: [/usr/bin/nvidia-smi, /usr/sbin/nvidia-smi, /usr/local/bin/nvidia-smi, /opt/bin/nvidia-smi]
