# OpenShift with no NFD of its own, and the Driver Toolkit image pinned for one RHCOS build.
# The digest is a placeholder: 'oc adm release info --image-for=driver-toolkit' prints yours.
apiVersion: gpuloom.dev/v1alpha1
kind: GPUStack
metadata: {name: gpu}
spec:
  profile: openshift
  nfd: {mode: install}
  osVersions: ["4.19"]
  nvidia:
    driver:
      modules: open
      toolkitImages:
        9.6.20250715-0: quay.io/openshift-release-dev/ocp-v4.0-art-dev@sha256:0000000000000000000000000000000000000000000000000000000000000000
