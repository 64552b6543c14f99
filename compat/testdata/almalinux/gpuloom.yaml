# AlmaLinux with the driver and the toolkit from packages.
apiVersion: gpuloom.dev/v1alpha1
kind: GPUStack
metadata: {name: gpu}
spec:
  profile: almalinux
  nvidia: {}
