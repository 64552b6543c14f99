package kubelet

import (
	"cmp"
	"net"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/gpuloom/gpuloom/e2e/internal/stack"
)

// Pod is a pod on a node. Its containers share its volumes and its network namespace.
type Pod struct {
	t          testing.TB
	node       *Node
	pod        *corev1.Pod
	network    network
	configMaps map[string]map[string]string
	volumes    map[string]Dir
}

// Pod places the pod of one of the stack's workloads on the node. It starts no container.
func (n *Node) Pod(s stack.Stack, workload string) *Pod {
	n.t.Helper()
	pods := s.Pods()
	i := slices.IndexFunc(pods, func(pod *corev1.Pod) bool { return pod.Name == workload })
	require.NotEqual(n.t, -1, i, "the stack has no workload %s", workload)
	p := &Pod{
		t: n.t, node: n, pod: pods[i], network: n.network,
		configMaps: map[string]map[string]string{}, volumes: map[string]Dir{},
	}
	if !p.pod.Spec.HostNetwork {
		p.network = newNetwork(n.t)
	}
	for _, configMap := range stack.All[*corev1.ConfigMap](s) {
		p.Supply(configMap.Name, configMap.Data)
	}
	return p
}

// Supply adds a ConfigMap that the stack leaves to its user.
func (p *Pod) Supply(configMap string, data map[string]string) {
	p.configMaps[configMap] = data
}

// Dial connects to one of the host's Unix sockets from the pod's network namespace.
func (p *Pod) Dial(socket string) net.Conn {
	p.t.Helper()
	return p.node.dialFrom(p.network, socket)
}

// Volume returns one of the pod's emptyDir or ConfigMap volumes.
func (p *Pod) Volume(name string) Dir {
	p.t.Helper()
	if dir, ok := p.volumes[name]; ok {
		return dir
	}
	dir := openDir(p.t, p.t.TempDir())
	switch source := p.source(name); {
	case source.EmptyDir != nil:
		require.NoError(p.t, os.Chmod(dir.path("/"), 0o777))
	case source.ConfigMap != nil:
		p.project(source.ConfigMap, dir)
	default:
		p.t.Fatalf("volume %s is neither an emptyDir nor a ConfigMap", name)
	}
	p.volumes[name] = dir
	return dir
}

func (p *Pod) source(volume string) corev1.VolumeSource {
	i := slices.IndexFunc(p.pod.Spec.Volumes, func(v corev1.Volume) bool { return v.Name == volume })
	require.NotEqual(p.t, -1, i, "pod %s has no volume %s", p.pod.Name, volume)
	return p.pod.Spec.Volumes[i].VolumeSource
}

// project lays a ConfigMap out as the kubelet does: each file is a link into a hidden directory.
func (p *Pod) project(source *corev1.ConfigMapVolumeSource, dir Dir) {
	data, ok := p.configMaps[source.Name]
	require.True(p.t, ok, "ConfigMap %s is neither rendered nor supplied", source.Name)
	items := source.Items
	if len(items) == 0 {
		for key := range data {
			items = append(items, corev1.KeyToPath{Key: key, Path: key})
		}
	}
	for _, item := range items {
		require.Contains(p.t, data, item.Key, "ConfigMap %s", source.Name)
		file := "..data/" + item.Path
		dir.Write(file, data[item.Key])
		dir.Symlink(file, item.Path)
		if mode := cmp.Or(item.Mode, source.DefaultMode); mode != nil {
			require.NoError(p.t, os.Chmod(dir.path(file), os.FileMode(*mode)))
		}
	}
}

func (p *Pod) resolve(m corev1.VolumeMount) mount {
	source := p.source(m.Name)
	resolved := mount{Target: m.MountPath, ReadOnly: m.ReadOnly || source.ConfigMap != nil}
	if source.HostPath == nil {
		resolved.Source = p.Volume(m.Name).path(m.SubPath)
		return resolved
	}
	if !p.node.Exists(source.HostPath.Path) {
		kind := *cmp.Or(source.HostPath.Type, new(corev1.HostPathUnset))
		require.Contains(p.t, []corev1.HostPathType{corev1.HostPathUnset, corev1.HostPathDirectoryOrCreate}, kind,
			"the host has no %s", source.HostPath.Path)
		p.node.Mkdir(source.HostPath.Path)
	}
	resolved.Source = p.node.path(source.HostPath.Path + "/" + m.SubPath)
	return resolved
}
