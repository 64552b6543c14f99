# Ubuntu nodes whose label nvidia.com/mig.config chooses how their GPUs are partitioned, as under the GPU Operator.
apiVersion: gpuloom.dev/v1alpha1
kind: GPUStack
metadata: {name: gpu}
spec:
  profile: ubuntu
  osVersions: ["24.04"]
  nvidia:
    mig:
      strategy: mixed
      layouts:
      - name: first-gpu-small
        devices: [{gpus: [0], profiles: {1g.10gb: 4}}]
      - name: halves
        deviceIDs: ["0x20b0"] # A100 40GB
        devices: [{profiles: {3g.20gb: 2}}]
      - name: halves
        deviceIDs: ["0x20b2", "0x2330"] # A100 and H100 80GB
        devices: [{profiles: {3g.40gb: 2}}]
  pools:
  - name: stock
    nvidia:
      mig: {strategy: mixed, layout: from-label}
