name: ubuntu
description: Ubuntu 22.04, 24.04 and 26.04
os:
  ids: [ubuntu]
  versionPattern: '[0-9]{2}\.[0-9]{2}(\.[0-9]+)?'
  versionExample: "24.04"
  images:
  - {pattern: 'Ubuntu ([0-9]+\.[0-9]+).*', id: ubuntu, versionID: '${1}'}
runtimes: [containerd, crio, k3s, rke2, k0s, microk8s]
nvidia:
  driverModes: [container, preinstalled]
  toolkitModes: [container, preinstalled]
  smiPaths: [/usr/bin/nvidia-smi]
  driverImages:
  - tag: ubuntu22.04
    id: ubuntu
    versionID: "22.04"
    osVersions: '22\.04(\.[0-9]+)?'
    kernels: '(5\.15|6\.8)\.[0-9]+-[0-9]+-(generic|aws|azure|nvidia|oracle)'
    gpuDirectTag: ubuntu22.04
  - tag: ubuntu24.04
    id: ubuntu
    versionID: "24.04"
    osVersions: '24\.04(\.[0-9]+)?'
    kernels: '6\.8\.[0-9]+-[0-9]+-(generic|aws|azure|azure-fde|nvidia|oracle)'
    gpuDirectTag: ubuntu24.04
  - tag: ubuntu26.04
    id: ubuntu
    versionID: "26.04"
    osVersions: '26\.04(\.[0-9]+)?'
    kernels: '7\.0\.[0-9]+-[0-9]+-(generic|aws|azure|azure-fde|nvidia|oracle)'
  repoDir: /etc/apt/sources.list.d
  caDir: /usr/local/share/ca-certificates
  caCommand: update-ca-certificates
