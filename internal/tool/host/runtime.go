package host

import (
	"cmp"
	"path"

	"github.com/gpuloom/gpuloom/internal/model/catalog"
	"github.com/gpuloom/gpuloom/internal/model/names"
	"github.com/gpuloom/gpuloom/internal/plan"
)

func nvidiaToolkit(pool *plan.Pool) []string {
	n, runtime := pool.NVIDIA, pool.Runtime
	switch {
	case isTalos(pool.Profile) || n.NoToolkit:
		return nil
	case n.InstallToolkit:
		return []string{forToolkitContainer(pool)}
	case n.Handler == "":
		return []string{"The NVIDIA Container Toolkit as the default runtime."}
	case runtime.Config == "":
		return []string{"The NVIDIA Container Toolkit. Restart " + runtime.Name + " once after you install it."}
	}
	toolkit := "The NVIDIA Container Toolkit, with the runtime handler " + n.Handler
	if n.Handler != names.RuntimeClass {
		return []string{toolkit + "."}
	}
	since := ", since " + runtime.Name + " writes " + runtime.Config + " anew at each start. Then restart " + runtime.Name + "."
	if runtime.ConfigTemplate != "" {
		return []string{toolkit + ". Add that in " + runtime.ConfigTemplate + since}
	}
	// The file that configInclude names belongs to the toolkit's pod, which would overwrite it.
	if runtime.ConfigInclude != "" {
		return []string{toolkit + ". Add that in a file of your own in " + path.Dir(runtime.ConfigInclude) + since +
			" Under containerd 2, give the file version 3 or none: k0s 1.36, for one, does not start with a version 2 file there."}
	}
	command := "nvidia-ctk runtime configure --runtime=" + runtime.Engine
	usual := catalog.Runtimes.Get(runtime.Engine)
	if runtime.Config != usual.Config {
		command += " --config=" + runtime.Config
	}
	if runtime.DropIn != usual.DropIn {
		command += " --drop-in-config=" + runtime.DropIn
	}
	return []string{toolkit + ": run `" + command + "`, and restart " + runtime.Engine + "."}
}

func forToolkitContainer(pool *plan.Pool) string {
	runtime, writable := pool.Runtime, ", and a writable "+cmp.Or(pool.Profile.NVIDIA.ToolkitDir, "/usr/local")+". "
	switch {
	case runtime.Config == "":
		return "A version of " + runtime.Name + " with containerd 2. The toolkit container restarts the whole service once, when it first installs."
	case runtime.Engine == "crio":
		return "CRI-O 1.30 or later" + writable + "The toolkit container writes " + runtime.DropIn + ", and restarts CRI-O."
	}
	return "containerd 1.7.16 or later, with its socket at " + runtime.Socket + writable + "The toolkit container writes " + runtime.DropIn + ", and restarts containerd."
}

// isolation is what a host's own toolkit must do for nvidia.isolation. A toolkit container sets that up by itself.
func isolation(n *plan.NVIDIA) []string {
	const file = "For isolation, in the toolkit's config.toml, which is usually in /etc/nvidia-container-runtime: `" + plan.IgnoreVariable + "`"
	switch {
	case !n.Isolation || n.InstallToolkit || n.NoToolkit:
		return nil
	case n.DRA || n.ByPlatform():
		return []string{file + ". The stack does not check this."}
	}
	return []string{file + " and `" + plan.AcceptMounts + "`. The plugin does not start without them."}
}
