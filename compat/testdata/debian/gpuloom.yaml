# Debian with a packaged driver, and the toolkit from a container.
apiVersion: gpuloom.dev/v1alpha1
kind: GPUStack
metadata: {name: gpu}
spec:
  profile: debian
  nvidia:
    toolkit: {mode: container}
