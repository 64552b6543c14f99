# RHEL 9 with two pools of partitioned A100s, and a pool that tries the next driver first.
apiVersion: gpuloom.dev/v1alpha1
kind: GPUStack
metadata: {name: gpu}
spec:
  profile: rhel
  osVersions: ["9"]
  nvidia: {}
  pools:
  - name: mig
    nvidia:
      mig: {strategy: single, layout: all-1g.5gb}
  - name: mig-mixed
    nvidia:
      mig:
        strategy: mixed
        devices:
        - gpus: [0]
          profiles: {1g.5gb: 3, 4g.20gb: 1}
  - name: canary
    nvidia:
      driver: {version: 595.91.07}
