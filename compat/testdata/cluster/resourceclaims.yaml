items:
- metadata: {name: gpu, namespace: team}
  spec:
    devices:
      requests:
      - exactly: {deviceClassName: gpu.nvidia.com}
