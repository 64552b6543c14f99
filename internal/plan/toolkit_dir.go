package plan

import "cmp"

// usualToolkitDir is the only one in which k3s and RKE2 look for the toolkit.
const usualToolkitDir = "/usr/local/nvidia"

// ToolkitDir is the host's directory in which the toolkit's pod installs its programs.
func (p *Pool) ToolkitDir() string { return cmp.Or(p.Profile.NVIDIA.ToolkitDir, usualToolkitDir) }

func (p poolPlanner) checkToolkitDir(n *NVIDIA) {
	if !n.InstallToolkit || p.ToolkitDir() == usualToolkitDir {
		return
	}
	const cure = "or write `nvidia.toolkit.mode: preinstalled`"
	// The pod mounts the directory at the same path. NVIDIA's programs also rewrite each path that starts like the driver's root.
	const unfit = `/[^/]*|/(dev|proc|sys|run|tmp|var/run|runtime|gpuloom|artifacts)(/.*)?|/(host|driver-root).*|/usr/(s?bin|lib|lib64)`
	switch {
	case matches(unfit, p.ToolkitDir()):
		p.Errorf(p.at("profile"), "the toolkitDir of profile %s, %s, does not outlast a reboot or would hide the toolkit's own files; name a directory like /opt/nvidia, %s",
			p.Profile.Name, p.ToolkitDir(), cure)
	case p.Runtime.Name != "" && p.Runtime.Config == "" && !p.Refused(p.at("runtime")):
		p.Errorf(p.at("runtime"), "%s finds the toolkit only in %s, and profile %s installs it in %s; remove the profile's toolkitDir, %s",
			p.Runtime.Name, usualToolkitDir, p.Profile.Name, p.ToolkitDir(), cure)
	}
}
