name: talos
description: Talos Linux, with drivers from system extensions
os:
  ids: [talos]
  versionPattern: 'v?[0-9]+\.[0-9]+(\.[0-9]+(-[a-z0-9.]+)?)?'
  versionExample: v1.12.6
runtimes: [containerd]
nvidia:
  driverModes: [preinstalled]
  toolkitModes: [preinstalled]
  modesReason: Talos has a read-only root and loads only its own signed modules, so both come as system extensions
  # The link in /usr/bin exists only from 1.13.
  smiPaths: [/usr/local/bin/nvidia-smi]
