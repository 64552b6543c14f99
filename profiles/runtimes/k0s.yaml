# k0s writes containerd.toml at each start, and restarts containerd whenever
# containerd.d changes. So the drop-in, which comes and goes, is kept apart.
name: k0s
engine: containerd
config: /etc/k0s/containerd.toml
configInclude: /etc/k0s/containerd.d/nvidia-gpuloom.toml
dropIn: /etc/k0s/containerd-nvidia.d/99-nvidia.toml
socket: /run/k0s/containerd.sock
ctrProgram: k0s
kubeletRoot: /var/lib/k0s/kubelet
kubeletVersion: '.*\+k0s.*'
