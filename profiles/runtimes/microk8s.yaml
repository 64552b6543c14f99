name: microk8s
engine: containerd
config: /var/snap/microk8s/current/args/containerd-template.toml
dropIn: /etc/containerd/conf.d/99-nvidia.toml
socket: /var/snap/microk8s/common/run/containerd.sock
kubeletRoot: /var/snap/microk8s/common/var/lib/kubelet
nodeLabels: {microk8s.io/cluster: "true"}
