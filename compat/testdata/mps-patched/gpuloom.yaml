# MPS with a patched pod.
apiVersion: gpuloom.dev/v1alpha1
kind: GPUStack
metadata: {name: gpu}
spec:
  profile: ubuntu
  osVersions: ["24.04"]
  nvidia:
    sharing: {strategy: mps, replicas: 4}
  patches:
  - patch: |
      apiVersion: apps/v1
      kind: DaemonSet
      metadata: {name: nvidia-mps}
      spec:
        template:
          metadata:
            labels: {example.com/team: ml}
          spec:
            containers:
            - name: nvidia-mps
              resources:
                limits: {memory: 512Mi}
