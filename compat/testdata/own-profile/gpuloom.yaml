# A profile of your own: Debian with a packaged driver, kept off nodes that are being set up.
apiVersion: gpuloom.dev/v1alpha1
kind: GPUStack
metadata: {name: gpu}
spec:
  profile: debian
  profiles:
  - name: debian
    extends: generic
    os:
      ids: [debian]
    avoidNodes:
      example.com/state: [provisioning]
    nvidia:
      smiPaths: [/usr/bin/nvidia-smi]
  nvidia: {}
