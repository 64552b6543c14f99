# shellcheck shell=sh

# The toolkit writes this description of the driver's files once, when it starts.
toolkit_spec=/host/run/cdi/management.nvidia.com-gpu.yaml

toolkit_spec_is_stale() {
  [ -f /host/sys/module/nvidia/version ] &&
    grep -qs 'libcuda\.so\.[0-9]*\.' "$toolkit_spec" &&
    ! grep -qF "libcuda.so.$(cat /host/sys/module/nvidia/version)" "$toolkit_spec"
}
