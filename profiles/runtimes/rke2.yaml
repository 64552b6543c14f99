# As k3s, whose name the socket keeps.
name: rke2
engine: containerd
config: /etc/containerd/config.toml
dropIn: /etc/containerd/conf.d/99-nvidia.toml
socket: /run/k3s/containerd/containerd.sock
ownsRuntimeClass: true
