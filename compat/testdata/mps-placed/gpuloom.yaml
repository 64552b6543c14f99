# MPS and a driver with the settings that no example gives them.
apiVersion: gpuloom.dev/v1alpha1
kind: GPUStack
metadata: {name: gpu}
spec:
  profile: ubuntu
  osVersions: ["22.04"]
  namespace: accelerators
  nodeSelector: {example.com/gpus: managed}
  tolerations:
  - {key: example.com/gpu, operator: Exists, effect: NoSchedule}
  images:
    registry: registry.example.com/gpu
    pullSecrets: [registry-login]
  nvidia:
    driver: {rdma: true}
    update: {evictEmptyDir: false, evictUnmanaged: true}
    sharing: {strategy: mps, replicas: 4}
