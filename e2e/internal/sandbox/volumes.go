package sandbox

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"

	"github.com/stretchr/testify/require"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func (p *Pod) volumeMounts(container corev1.Container) []mount {
	var mounts []mount
	for _, m := range container.VolumeMounts {
		i := slices.IndexFunc(p.pod.Spec.Volumes, func(v corev1.Volume) bool { return v.Name == m.Name })
		volume := p.pod.Spec.Volumes[i]
		if p.volumes[m.Name] == "" {
			p.volumes[m.Name] = p.prepare(volume)
		}
		mounts = append(mounts, mount{
			Source:   filepath.Join(p.volumes[m.Name], m.SubPath),
			Target:   m.MountPath,
			ReadOnly: m.ReadOnly || volume.ConfigMap != nil,
		})
	}
	// A mount must not cover one that lies beneath it.
	slices.SortFunc(mounts, func(a, b mount) int { return cmp.Compare(a.Target, b.Target) })
	return mounts
}

// prepare fills a volume and returns its path.
func (p *Pod) prepare(volume corev1.Volume) string {
	if volume.HostPath != nil {
		return p.hostPath(volume.HostPath)
	}
	dir := p.t.TempDir()
	switch {
	case volume.EmptyDir != nil:
	case volume.ConfigMap != nil:
		p.writeConfigMap(dir, volume.ConfigMap.Name, volume.ConfigMap.Items, *volume.ConfigMap.DefaultMode)
	case volume.Projected != nil:
		p.writeProjected(dir, volume.Projected)
	default:
		p.t.Fatalf("the sandbox does not model the kind of volume %s", volume.Name)
	}
	return dir
}

func (p *Pod) hostPath(source *corev1.HostPathVolumeSource) string {
	path := filepath.Join(p.host, source.Path)
	if _, err := os.Stat(path); err != nil {
		require.Contains(p.t, []corev1.HostPathType{corev1.HostPathUnset, corev1.HostPathDirectoryOrCreate}, *source.Type,
			"the host has no %s", source.Path)
		require.NoError(p.t, os.MkdirAll(path, 0o755))
	}
	return path
}

// writeProjected serves the volume that admission adds to a pod that mounts its token.
func (p *Pod) writeProjected(dir string, volume *corev1.ProjectedVolumeSource) {
	mode := *volume.DefaultMode
	for _, source := range volume.Sources {
		switch {
		case source.ServiceAccountToken != nil:
			p.writeFile(dir, source.ServiceAccountToken.Path, p.token(), mode)
		case source.ConfigMap != nil:
			p.writeConfigMap(dir, source.ConfigMap.Name, source.ConfigMap.Items, mode)
		case source.DownwardAPI != nil:
			for _, item := range source.DownwardAPI.Items {
				p.writeFile(dir, item.Path, p.field(item.FieldRef), mode)
			}
		default:
			p.t.Fatalf("the sandbox does not model projection %v", source)
		}
	}
}

func (p *Pod) writeConfigMap(dir, name string, items []corev1.KeyToPath, mode int32) {
	configMap, err := p.cluster.Core.ConfigMaps(p.pod.Namespace).Get(p.t.Context(), name, metav1.GetOptions{})
	require.NoError(p.t, err)
	if len(items) == 0 {
		for key, text := range configMap.Data {
			p.writeFile(dir, key, text, mode)
		}
	}
	for _, item := range items {
		require.Contains(p.t, configMap.Data, item.Key)
		p.writeFile(dir, item.Path, configMap.Data[item.Key], mode)
	}
}

func (p *Pod) token() string {
	request, err := p.cluster.Core.ServiceAccounts(p.pod.Namespace).CreateToken(p.t.Context(), p.pod.Spec.ServiceAccountName,
		&authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{
			BoundObjectRef: &authenticationv1.BoundObjectReference{APIVersion: "v1", Kind: "Pod", Name: p.pod.Name, UID: p.pod.UID},
		}}, metav1.CreateOptions{})
	require.NoError(p.t, err)
	return request.Status.Token
}

func (p *Pod) writeFile(dir, name, text string, mode int32) {
	path := filepath.Join(dir, name)
	require.NoError(p.t, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(p.t, os.WriteFile(path, []byte(text), os.FileMode(mode)))
}
