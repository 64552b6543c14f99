# A release never changes: specs that name it must keep their images.
# NVIDIA's versions are those of GPU Operator v26.7.0.
name: 2026-12
images:
  # The musl build is static, so its shell also runs inside the kubectl image.
  busybox: docker.io/library/busybox:1.37.0-musl
  kubectl: registry.k8s.io/kubectl:v1.34.1
  nfd: registry.k8s.io/nfd/node-feature-discovery:v0.20.1
  nvidiaDriverManager: nvcr.io/nvidia/cloud-native/k8s-driver-manager:v0.12.0
  nvidiaToolkit: nvcr.io/nvidia/k8s/container-toolkit:v1.20.0
  nvidiaDevicePlugin: nvcr.io/nvidia/k8s-device-plugin:v0.20.0
  # CUDA 12 runs on drivers from 525 and on Maxwell to Volta cards. The sample
  # in the operator's own image is CUDA 13, which needs 580 and Turing.
  cudaSample: nvcr.io/nvidia/k8s/cuda-sample:vectoradd-cuda12.5.0
  intelDevicePlugin: docker.io/intel/intel-gpu-plugin:0.36.0
nvidiaDriver:
  repository: nvcr.io/nvidia/driver
  version: 580.178.04
  tags: [rhcos4.18, rhel8, rhel9, rhel9.6, rhel9.8, rhel10]
