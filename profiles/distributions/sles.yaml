name: sles
extends: generic
description: SUSE Linux Enterprise Server 15 and 16
os:
  ids: [sles]
  versionPattern: '[0-9]+\.[0-9]+'
  versionExample: "15.7"
  images:
  - {pattern: 'SUSE Linux Enterprise Server ([0-9]+) SP([0-9]+).*', id: sles, versionID: '${1}.${2}'}
  - {pattern: 'SUSE Linux Enterprise Server ([0-9]+\.[0-9]+).*', id: sles, versionID: '${1}'}
nvidia:
  driverModes: [preinstalled, container]
  driverImages:
  - &suse
    tag: sles15.7
    id: sles
    versionID: "15.7"
    osVersions: '15\.7'
    kernels: '6\.4\.0-150700\.[0-9.]+-(default|64kb)'
    repository: registry.suse.com/third-party/nvidia/driver
    precompiledOnly: true
    mounts:
    - {hostPath: /lib/modules, mountPath: /run/host/lib/modules, type: Directory}
  - <<: *suse
    tag: sles16.0
    versionID: "16.0"
    osVersions: '16\.0'
    kernels: '6\.12\.0-160000\.[0-9.]+-(default|64kb)'
