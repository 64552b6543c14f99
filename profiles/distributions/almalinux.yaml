name: almalinux
extends: generic
description: AlmaLinux, with a driver from packages
os:
  ids: [almalinux]
  versionPattern: '[0-9]+(\.[0-9]+)?'
  versionExample: "9.6"
  images:
  - {pattern: 'AlmaLinux ([0-9.]+).*', id: almalinux, versionID: '${1}'}
nvidia:
  modesReason: NVIDIA builds no driver image for AlmaLinux, so the driver comes from packages on the host
