# GKE's Ubuntu nodes, with Google's driver and plugin turned off.
apiVersion: gpuloom.dev/v1alpha1
kind: GPUStack
metadata: {name: gpu}
spec:
  profile: gke
  osVersions: ["24.04"]
  nodeSelector:
    gke-no-default-nvidia-gpu-device-plugin: "true"
  nvidia:
    driver: {mode: container}
