# Patches reach any field: a memory limit on one pod, and a variable on every driver.
apiVersion: gpuloom.dev/v1alpha1
kind: GPUStack
metadata: {name: gpu}
spec:
  profile: rhel
  osVersions: ["9"]
  nvidia: {}
  patches:
  - patch: |
      apiVersion: apps/v1
      kind: DaemonSet
      metadata: {name: nvidia-device-plugin}
      spec:
        template:
          spec:
            containers:
            - name: nvidia-device-plugin
              resources:
                limits: {memory: 256Mi}
  - target: {kind: DaemonSet, labelSelector: app.kubernetes.io/name=nvidia-driver}
    patch: |
      kind: DaemonSet
      metadata: {name: any}
      spec:
        template:
          spec:
            containers:
            - name: nvidia-driver
              env:
              - name: https_proxy
                valueFrom:
                  secretKeyRef: {name: proxy, key: url}
