name: talos
description: Talos Linux, with drivers from system extensions
os:
  ids: [talos]
  versionPattern: 'v?[0-9]+\.[0-9]+(\.[0-9]+(-[a-z0-9.]+)?)?'
  versionExample: v1.12.6
  images:
  - {pattern: 'Talos \((.+)\)', id: talos, versionID: '${1}'}
  # Nodes show their extensions from 1.8. Until 1.9, Intel's and AMD's modules were in the base image.
  extensions:
  - name: nvidia-open-gpu-kernel-modules or nonfree-kmod-nvidia
    vendor: nvidia
    key: 'extensions\.talos\.dev/(nvidia-open-gpu-kernel-modules|nonfree-kmod-nvidia).*'
    versionIDs: 'v1\.([89]|[1-9][0-9])\..+'
  - name: nvidia-container-toolkit
    vendor: nvidia
    key: 'extensions\.talos\.dev/nvidia-container-toolkit.*'
    versionIDs: 'v1\.([89]|[1-9][0-9])\..+'
  - {name: i915 or xe, vendor: intel, key: 'extensions\.talos\.dev/(i915|xe)', versionIDs: 'v1\.(9|[1-9][0-9])\..+'}
  - {name: amdgpu, vendor: amd, key: 'extensions\.talos\.dev/amdgpu', versionIDs: 'v1\.(9|[1-9][0-9])\..+'}
runtimes: [containerd]
noSystemd: true
nvidia:
  driverModes: [preinstalled]
  toolkitModes: [preinstalled]
  modesReason: Talos has a read-only root and loads only its own signed modules, so both come as system extensions
  # The link in /usr/bin exists only from 1.13.
  smiPaths: [/usr/local/bin/nvidia-smi]
  # Up to 1.12 the libraries are where the DRA driver does not look.
  draDriverRoot: /usr/local
  draOSVersions: 'v?1\.(1[3-9]|[2-9][0-9])(\..+)?'
