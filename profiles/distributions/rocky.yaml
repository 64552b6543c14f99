name: rocky
description: Rocky Linux 8, 9 and 10
os:
  ids: [rocky]
  versionPattern: '[0-9]+(\.[0-9]+)?'
  versionExample: "9.7"
  images:
  - {pattern: 'Rocky Linux ([0-9.]+).*', id: rocky, versionID: '${1}'}
runtimes: [containerd, crio, k3s, rke2, k0s, microk8s]
nvidia:
  driverModes: [container, preinstalled]
  toolkitModes: [container, preinstalled]
  smiPaths: [/usr/bin/nvidia-smi]
  driverImages:
  - {tag: rocky8, id: rocky, major: "8", osVersions: '8(\.[0-9]+)?'}
  - {tag: rocky9, id: rocky, major: "9", osVersions: '9(\.[0-9]+)?'}
  - {tag: rocky10, id: rocky, major: "10", osVersions: '10(\.[0-9]+)?'}
  repoDir: /etc/yum.repos.d
  caDir: /etc/pki/ca-trust/source/anchors
  caCommand: update-ca-trust
