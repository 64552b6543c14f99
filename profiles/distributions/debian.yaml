name: debian
extends: generic
description: Debian, with a driver from packages
os:
  ids: [debian]
  versionPattern: '[0-9]+(\.[0-9]+)?'
  versionExample: "13"
  images:
  - {pattern: 'Debian GNU/Linux ([0-9]*).*', id: debian, versionID: '${1}'}
nvidia:
  modesReason: NVIDIA builds no driver image for Debian, so the driver comes from packages on the host
