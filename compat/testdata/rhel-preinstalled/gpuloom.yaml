# RHEL with the driver and toolkit from RPMs.
apiVersion: gpuloom.dev/v1alpha1
kind: GPUStack
metadata: {name: gpu}
spec:
  profile: rhel
  nvidia:
    driver: {mode: preinstalled}
