# The link "current" leads to the snap's revision. A refresh copies its files.
name: microk8s
engine: containerd
config: /var/snap/microk8s/current/args/containerd.toml
configTemplate: /var/snap/microk8s/current/args/containerd-template.toml
dropIn: /var/snap/microk8s/current/args/containerd-nvidia.d/99-nvidia.toml
socket: /var/snap/microk8s/common/run/containerd.sock
kubeletRoot: /var/snap/microk8s/common/var/lib/kubelet
nodeLabels: {microk8s.io/cluster: "true"}
