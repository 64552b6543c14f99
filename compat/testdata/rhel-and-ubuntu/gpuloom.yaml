# RHEL beside Ubuntu. The pool goes by NFD's own OS label, so no node needs a label by hand.
apiVersion: gpuloom.dev/v1alpha1
kind: GPUStack
metadata: {name: gpu}
spec:
  profile: rhel
  nvidia: {}
  poolLabel: feature.node.kubernetes.io/system-os_release.ID
  pools:
  - name: ubuntu
    profile: ubuntu
    osVersions: ["24.04"]
