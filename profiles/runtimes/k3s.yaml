# Only the socket differs from containerd, as in Rancher's guide. k3s rewrites
# its own configuration at each start: the toolkit's signal restarts it, and it
# then finds the toolkit's runtime by itself.
name: k3s
engine: containerd
config: /etc/containerd/config.toml
dropIn: /etc/containerd/conf.d/99-nvidia.toml
socket: /run/k3s/containerd/containerd.sock
ownsRuntimeClass: true
