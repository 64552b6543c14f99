package nvidia

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/gpuloom/gpuloom/internal/render/kube"
)

// shell is where copyShell leaves a shell for the kubectl image, which has none.
var shell = kube.EmptyDir("shell", "/shell")

func copyShell(s kube.Scope) kube.Container {
	return kube.Container{
		Name:     "copy-shell",
		Image:    s.Images().BusyBox,
		Command:  []string{"cp", "/bin/sh", "/bin/date", "/bin/sleep", "/bin/timeout", shell.Path()},
		Mounts:   []kube.Mount{shell},
		Security: kube.Nobody(),
	}
}

// kubectlScript is a container that runs a script with that shell, in the kubectl image.
func kubectlScript(s kube.Scope, name, script string, env ...corev1.EnvVar) kube.Container {
	return kube.Container{
		Name:     name,
		Image:    s.Images().Kubectl,
		Command:  scripts.CommandWith(shell.Path("sh"), script),
		Env:      env,
		Mounts:   []kube.Mount{shell.ReadOnly(), scripts.Mount(script)},
		Security: kube.Nobody(),
		Requests: kube.Requests("10m", "64Mi"),
	}
}
