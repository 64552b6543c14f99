items:
- spec:
    nodeName: gpu
    devices: [{name: gpu-0}]
