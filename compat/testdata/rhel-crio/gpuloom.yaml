# RHEL 9.6 on CRI-O, with module parameters, a package mirror, and driver updates that roll by themselves.
apiVersion: gpuloom.dev/v1alpha1
kind: GPUStack
metadata: {name: gpu}
spec:
  profile: rhel
  runtime: crio
  osVersions: ["9.6"]
  nvidia:
    driver:
      modules: proprietary
      parameters:
        nvidia: [NVreg_EnableGpuFirmware=0]
      build:
        repoConfigMap: package-mirror
        caConfigMap: company-ca
    update: {strategy: RollingUpdate}
