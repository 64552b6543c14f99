name: rhel
description: Red Hat Enterprise Linux 8, 9 and 10
os:
  ids: [rhel]
  versionPattern: '[0-9]+(\.[0-9]+)?'
  versionExample: "9.6"
  images:
  - {pattern: 'Red Hat Enterprise Linux ([0-9.]+).*', id: rhel, versionID: '${1}'}
runtimes: [containerd, crio, k3s, rke2, k0s, microk8s]
nvidia:
  driverModes: [container, preinstalled]
  toolkitModes: [container, preinstalled]
  smiPaths: [/usr/bin/nvidia-smi]
  # The GDS and GDRCopy images that are tagged for RHEL work only on OpenShift.
  driverImages:
  - {tag: rhel8, id: rhel, major: "8", osVersions: '8(\.[0-9]+)?'}
  - {tag: rhel9, id: rhel, major: "9", osVersions: '9(\.[0-9]+)?', architectures: [amd64]}
  - {tag: rhel10, id: rhel, major: "10", osVersions: '10(\.[0-9]+)?'}
  repoDir: /etc/yum.repos.d
  caDir: /etc/pki/ca-trust/source/anchors
  caCommand: update-ca-trust
  subscription:
  - {hostPath: /etc/pki/entitlement, mountPath: /run/secrets/etc-pki-entitlement, type: Directory}
  - {hostPath: /etc/rhsm, mountPath: /run/secrets/rhsm, type: Directory}
  - {hostPath: /etc/yum.repos.d/redhat.repo, mountPath: /run/secrets/redhat.repo, type: File}
