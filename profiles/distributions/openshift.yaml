name: openshift
description: Red Hat OpenShift on RHCOS
os:
  # RHCOS calls itself rhel from OpenShift 4.19.
  ids: [rhcos, rhel]
  versionPattern: '[45]\.[0-9]+(\.[0-9]+)?'
  versionExample: "4.19"
  images:
  - {pattern: 'Red Hat Enterprise Linux CoreOS (4([0-9]{2})\.\S+).*', id: rhcos, versionID: '4.${2}', build: '${1}'}
  - {pattern: 'Red Hat Enterprise Linux CoreOS (([0-9]{1,2}\.[0-9]+)\.\S+).*', id: rhel, versionID: '${2}', build: '${1}'}
nodeLabels: {node.openshift.io/os_id: "*"}
runtimes: [crio]
securityContextConstraints: true
ownNFD: true
nvidia:
  driverModes: [container, preinstalled]
  toolkitModes: [container, preinstalled]
  smiPaths: [/usr/bin/nvidia-smi]
  driverImages:
  - {tag: rhcos4.15, id: rhcos, versionID: "4.15", osVersions: '4\.15(\.[0-9]+)?', builds: '415\..+'}
  - {tag: rhcos4.16, id: rhcos, versionID: "4.16", osVersions: '4\.16(\.[0-9]+)?', builds: '416\..+'}
  - {tag: rhcos4.17, id: rhcos, versionID: "4.17", osVersions: '4\.17(\.[0-9]+)?', builds: '417\..+'}
  - {tag: rhcos4.18, id: rhcos, versionID: "4.18", osVersions: '4\.18(\.[0-9]+)?', builds: '418\..+'}
  - {tag: rhel9.6, id: rhel, versionID: "9.6", osVersions: '4\.(19|20|21)(\.[0-9]+)?', builds: '9\.6\..+', gpuDirectTag: rhel9}
  - {tag: rhel9.8, id: rhel, versionID: "9.8", osVersions: '4\.22(\.[0-9]+)?', builds: '9\.8\..+', gpuDirectTag: rhel9}
  driverToolkit: image-registry.openshift-image-registry.svc:5000/openshift/driver-toolkit:latest
  repoDir: /etc/yum.repos.d
  caDir: /etc/pki/ca-trust/source/anchors
  caCommand: update-ca-trust
