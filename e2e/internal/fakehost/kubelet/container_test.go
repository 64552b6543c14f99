package kubelet_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/gpuloom/gpuloom/e2e/internal/fakehost"
	"github.com/gpuloom/gpuloom/e2e/internal/fakehost/kubelet"
	"github.com/gpuloom/gpuloom/e2e/internal/stack"
)

func TestMain(m *testing.M) { kubelet.Main(m) }

// A container that was freer than a real one would let a faulty script pass.
func TestContainerIsConfined(t *testing.T) {
	t.Parallel()
	nobody := corev1.SecurityContext{RunAsUser: new(int64(65534))}
	for name, tc := range map[string]struct {
		security     corev1.SecurityContext
		script, want string
	}{
		"process 1":            {script: "echo pid=${$}.", want: "pid=1."},
		"user":                 {security: nobody, script: "id -u", want: "65534"},
		"user's rights":        {security: nobody, script: "touch /file", want: "Permission denied"},
		"user's capabilities":  {security: nobody, script: "chroot /host /program", want: "Operation not permitted"},
		"read-only root":       {security: corev1.SecurityContext{ReadOnlyRootFilesystem: new(true)}, script: "touch /file", want: "Read-only"},
		"read-only mount":      {script: "touch /host/file", want: "Read-only"},
		"no shell on the host": {script: "chroot /host /bin/sh", want: "No such file"},
		"devices":              {script: "echo [ /dev/* ]", want: "[ /dev/null /dev/termination-log ]"},
		"network":              {script: "echo sockets=`tail -n +2 /proc/net/unix | wc -l`", want: "sockets=0"},
		"only listed items":    {script: "echo [ /config/* ]", want: "[ /config/renamed ]"},
		"subPath":              {script: "cat /etc/one", want: "the listed text"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			pod := kubelet.NewNode(t, fakehost.Host{}).Pod(shellStack(tc.script, &tc.security), "shell")

			assert.Contains(t, pod.Container("shell").Run().Log, tc.want)
		})
	}
}

func shellStack(script string, security *corev1.SecurityContext) stack.Stack {
	config := &corev1.ConfigMap{Data: map[string]string{"listed": "the listed text", "unlisted": ""}}
	config.Name = "config"
	workload := &appsv1.DaemonSet{}
	workload.Name = "shell"
	workload.Spec.Template.Spec = corev1.PodSpec{
		Containers: []corev1.Container{{
			Name:            "shell",
			Command:         []string{"/bin/sh", "-c", script},
			SecurityContext: security,
			VolumeMounts: []corev1.VolumeMount{
				{Name: "host", MountPath: "/host", ReadOnly: true},
				{Name: "config", MountPath: "/config"},
				{Name: "config", MountPath: "/etc/one", SubPath: "renamed"},
			},
		}},
		Volumes: []corev1.Volume{
			{Name: "host", VolumeSource: corev1.VolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: "/"}}},
			{Name: "config", VolumeSource: corev1.VolumeSource{ConfigMap: &corev1.ConfigMapVolumeSource{
				LocalObjectReference: corev1.LocalObjectReference{Name: config.Name},
				Items:                []corev1.KeyToPath{{Key: "listed", Path: "renamed"}},
			}}},
		},
	}
	return stack.Stack{Objects: []stack.Object{config, workload}}
}
