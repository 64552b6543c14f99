# RHEL 8, 9 and 10, each compiling the driver with the host's subscription.
apiVersion: gpuloom.dev/v1alpha1
kind: GPUStack
metadata: {name: gpu}
spec:
  profile: rhel
  nvidia: {}
