name: flatcar
description: Flatcar Container Linux, with the nvidia-runtime system extension
os:
  ids: [flatcar]
  versionPattern: '[0-9]+(\.[0-9]+){0,2}'
  versionExample: 4459.0.0
  images:
  - {pattern: 'Flatcar Container Linux by Kinvolk ([0-9.]+).*', id: flatcar, versionID: '${1}'}
runtimes: [containerd]
nvidia:
  driverModes: [preinstalled]
  toolkitModes: [preinstalled]
  modesReason: Flatcar supplies the driver, and its system extension nvidia-runtime supplies the toolkit and containerd's configuration
  smiPaths: [/opt/bin/nvidia-smi, /usr/bin/nvidia-smi]
  defaultRuntime: true
