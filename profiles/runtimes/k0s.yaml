name: k0s
engine: containerd
config: /etc/k0s/containerd.d/nvidia.toml
dropIn: /etc/containerd/conf.d/99-nvidia.toml
socket: /run/k0s/containerd.sock
kubeletRoot: /var/lib/k0s/kubelet
kubeletVersion: '.*\+k0s.*'
