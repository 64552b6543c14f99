# A containerd and a kubelet that keep their files in places of their own.
apiVersion: gpuloom.dev/v1alpha1
kind: GPUStack
metadata: {name: gpu}
spec:
  profile: ubuntu
  osVersions: ["24.04"]
  runtime: site
  runtimes:
  - name: site
    engine: containerd
    config: /opt/site/containerd/config.toml
    dropIn: /opt/site/containerd/conf.d/99-nvidia.toml
    socket: /run/site/containerd.sock
    kubeletRoot: /data/kubelet
  nvidia:
    metrics: {enabled: true}
