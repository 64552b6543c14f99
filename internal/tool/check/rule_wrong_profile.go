package check

import (
	"fmt"
	"slices"

	"github.com/gpuloom/gpuloom/generator/spec"
	"github.com/gpuloom/gpuloom/internal/model/names"
	"github.com/gpuloom/gpuloom/internal/tool/finding"
)

var wrongProfile = rule{id: "wrong-profile", gpu: func(_ *forecast, g *gpu) *finding.Finding {
	if !g.shouldBeServed() || g.OS.ID == "" {
		return nil
	}
	has, fits := g.pool.Profile, g.Profile
	right := "generic"
	if fits != nil {
		right = fits.Name
	}
	fix := fmt.Sprintf("write `profile: %s`, in a pool if other nodes differ; or leave the node out with nodeSelector", right)
	switch {
	case g.onOtherOS():
		effect := ""
		if why := g.noPlugin.On(names.OSID); len(why) > 0 {
			effect = ", so it gets no plugin: " + why.String()
		}
		return finding.New(finding.Error, fix, "profile %s is not for %s%s", has.Name, g.OS, effect)
	case fits == nil:
		return nil
	case fits.SecurityContextConstraints != has.SecurityContextConstraints:
		return finding.New(finding.Error, fix, "the node runs %s, and profile %s differs on whether this is OpenShift", g.Status.NodeInfo.OSImage, has.Name)
	case g.getsNVIDIAPlugin() && g.pool.NVIDIA.InstallToolkit && !slices.Contains(fits.NVIDIA.ToolkitModes, spec.Container):
		return finding.New(finding.Error, fix, "profile %s installs a toolkit that %s cannot take: %s", has.Name, g.OS, fits.NVIDIA.ModesReason)
	}
	return nil
}}

func (g *gpu) onOtherOS() bool {
	ids := g.pool.Profile.OS.IDs
	return g.OS.ID != "" && len(ids) > 0 && !slices.Contains(ids, g.OS.ID)
}
