# A Talos homelab that shares one NVIDIA card and its Intel integrated GPUs among many small pods.
apiVersion: gpuloom.dev/v1alpha1
kind: GPUStack
metadata: {name: gpu}
spec:
  profile: talos
  nvidia:
    sharing: {strategy: timeSlicing, replicas: 4}
  intel:
    sharing: {replicas: 10, policy: balanced}
