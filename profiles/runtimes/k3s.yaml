# k3s writes containerd's configuration at each start, with the handler if it
# finds the toolkit's programs. So there is no file for the toolkit to edit.
name: k3s
engine: containerd
socket: /run/k3s/containerd/containerd.sock
ownsRuntimeClass: true
kubeletVersion: '.*\+k3s.*'
