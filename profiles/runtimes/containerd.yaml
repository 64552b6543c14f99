name: containerd
engine: containerd
config: /etc/containerd/config.toml
dropIn: /etc/containerd/conf.d/99-nvidia.toml
socket: /run/containerd/containerd.sock
