# OpenShift, with GPU metrics in the cluster's own Prometheus.
apiVersion: gpuloom.dev/v1alpha1
kind: GPUStack
metadata: {name: gpu}
spec:
  profile: openshift
  nfd: {mode: existing}
  osVersions: ["4.20"]
  nvidia:
    metrics:
      enabled: true
      serviceMonitor: {}
      counters: |
        DCGM_FI_DEV_GPU_UTIL, gauge, Share of time that the GPU was busy
        DCGM_FI_DEV_FB_USED, gauge, Memory in use in MiB
        DCGM_FI_DEV_GPU_TEMP, gauge, Temperature in degrees Celsius
