name: okd
extends: openshift
description: OKD on CentOS Stream CoreOS
os:
  # Later versions call themselves centos.
  ids: [scos, centos]
  images:
  - {pattern: 'CentOS Stream CoreOS (4([0-9]{2})\.\S+).*', id: scos, versionID: '4.${2}', build: '${1}'}
  - {pattern: 'CentOS Stream CoreOS (([0-9]{1,2})\.\S+).*', id: centos, versionID: '${2}', build: '${1}'}
nvidia:
  driverModes: [preinstalled]
  modesReason: NVIDIA builds no driver image for OKD (one that you build goes under driverImages, in a profile that extends okd)
  driverImages: []
