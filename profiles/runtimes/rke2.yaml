# As k3s, whose name the socket keeps.
name: rke2
engine: containerd
socket: /run/k3s/containerd/containerd.sock
ownsRuntimeClass: true
kubeletVersion: '.*\+rke2.*'
