package pluginconfig

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"testing"

	upstream "github.com/NVIDIA/k8s-device-plugin/api/config/v1"
	"github.com/stretchr/testify/require"
	"github.com/urfave/cli/v2"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/gpuloom/gpuloom/e2e/internal/stack"
)

// flags are those of the plugin's that gpuloom may set. Upstream declares them in package main, out of reach.
func flags() []cli.Flag {
	return []cli.Flag{
		&cli.StringFlag{Name: "config-file", EnvVars: []string{"CONFIG_FILE"}},
		&cli.StringFlag{Name: "mig-strategy", EnvVars: []string{"MIG_STRATEGY"}, Value: upstream.MigStrategyNone},
		&cli.StringFlag{Name: "mps-root", EnvVars: []string{"MPS_ROOT"}},
		&cli.StringSliceFlag{Name: "device-list-strategy", EnvVars: []string{"DEVICE_LIST_STRATEGY"}},
		&cli.BoolFlag{Name: "fail-on-init-error", EnvVars: []string{"FAIL_ON_INIT_ERROR"}},
		&cli.BoolFlag{Name: "pass-device-specs", EnvVars: []string{"PASS_DEVICE_SPECS"}},
		&cli.BoolFlag{Name: "gds-enabled", EnvVars: []string{"GDS_ENABLED"}},
		&cli.BoolFlag{Name: "gdrcopy-enabled", EnvVars: []string{"GDRCOPY_ENABLED"}},
		&cli.BoolFlag{Name: "mofed-enabled", EnvVars: []string{"MOFED_ENABLED"}},
	}
}

// load runs upstream's loader with the environment and the file of a workload's main container.
func load(t *testing.T, s stack.Stack, workload string) *upstream.Config {
	t.Helper()
	pods := s.Pods()
	i := slices.IndexFunc(pods, func(pod *corev1.Pod) bool { return pod.Name == workload })
	require.NotEqual(t, -1, i, "the stack has no workload %s", workload)
	container := pods[i].Spec.Containers[0]
	require.Empty(t, container.Args, "arguments are not modelled")

	app := &cli.App{Flags: flags()}
	for _, flag := range app.Flags {
		name := flag.(cli.DocGenerationFlag).GetEnvVars()[0]
		t.Setenv(name, "") // To restore it afterwards.
		require.NoError(t, os.Unsetenv(name))
	}
	for _, variable := range container.Env {
		if variable.Name == "CONFIG_FILE" {
			text := mountedFile(t, s, pods[i], variable.Value)
			// The loader itself skips keys that it does not know.
			require.NoError(t, yaml.UnmarshalStrict(text, &upstream.Config{}))
			variable.Value = filepath.Join(t.TempDir(), "config.yaml")
			require.NoError(t, os.WriteFile(variable.Value, text, 0o600))
		}
		t.Setenv(variable.Name, variable.Value)
	}

	var config *upstream.Config
	app.Action = func(c *cli.Context) (err error) {
		config, err = upstream.NewConfig(c, app.Flags)
		return err
	}
	require.NoError(t, app.Run([]string{workload}))
	// As the programs do next. It drops what the file may say but they ignore.
	upstream.DisableResourceNamingInConfig(config)
	return config
}

// mountedFile follows a path in the pod's main container to its ConfigMap.
func mountedFile(t *testing.T, s stack.Stack, pod *corev1.Pod, file string) []byte {
	t.Helper()
	mounts := pod.Spec.Containers[0].VolumeMounts
	m := slices.IndexFunc(mounts, func(m corev1.VolumeMount) bool { return m.MountPath == path.Dir(file) })
	require.NotEqual(t, -1, m, "%s mounts nothing at %s", pod.Name, path.Dir(file))
	source := pod.Spec.Volumes[slices.IndexFunc(pod.Spec.Volumes, func(v corev1.Volume) bool { return v.Name == mounts[m].Name })].ConfigMap
	require.NotNil(t, source)
	item := slices.IndexFunc(source.Items, func(item corev1.KeyToPath) bool { return item.Path == path.Base(file) })
	require.NotEqual(t, -1, item, "%s mounts no %s", pod.Name, file)
	key := source.Items[item].Key
	for _, configMap := range stack.All[*corev1.ConfigMap](s) {
		if configMap.Name == source.Name {
			require.Contains(t, configMap.Data, key)
			return []byte(configMap.Data[key])
		}
	}
	t.Fatalf("the stack has no ConfigMap %s", source.Name)
	return nil
}
