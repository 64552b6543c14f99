name: oracle
extends: generic
description: Oracle Linux, on OKE or elsewhere
os:
  ids: [ol]
  versionPattern: '[0-9]+(\.[0-9]+)?'
  versionExample: "9.6"
  images:
  - {pattern: 'Oracle Linux Server ([0-9.]+).*', id: ol, versionID: '${1}'}
otherPlugins:
- vendor: amd
  when: {oci.oraclecloud.com/fault-domain: "*"}
  unless: &off {oci.oraclecloud.com/disable-gpu-device-plugin: "true"}
nvidia:
  modesReason: NVIDIA builds no driver image for Oracle Linux, so the driver comes from OKE's GPU image or from packages
  gpuLabels: {nvidia.com/gpu: "true"}
  platformPlugin:
    when: {nvidia.com/gpu: "true", oci.oraclecloud.com/fault-domain: "*"}
    unless: *off
    turnOff: label the nodes oci.oraclecloud.com/disable-gpu-device-plugin=true
