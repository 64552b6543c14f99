name: talos
description: Talos Linux, with drivers from system extensions
os:
  ids: [talos]
  versionPattern: 'v?[0-9]+\.[0-9]+(\.[0-9]+(-[a-z0-9.]+)?)?'
  versionExample: v1.12.6
runtimes: [containerd]
noSystemd: true
nvidia:
  driverModes: [preinstalled]
  toolkitModes: [preinstalled]
  modesReason: Talos has a read-only root and loads only its own signed modules, so both come as system extensions
  # The link in /usr/bin exists only from 1.13.
  smiPaths: [/usr/local/bin/nvidia-smi]
  # Up to 1.12 the libraries are where the DRA driver does not look.
  draDriverRoot: /usr/local
  draOSVersions: 'v?1\.(1[3-9]|[2-9][0-9])(\..+)?'
