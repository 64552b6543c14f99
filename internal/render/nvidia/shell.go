package nvidia

import "github.com/gpuloom/gpuloom/internal/render/kube"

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
