package nodes

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/gpuloom/gpuloom/internal/model"
	"github.com/gpuloom/gpuloom/internal/model/names"
)

// Foresee gives the node the labels that our NFD will, with rules for these
// vendors. It returns what it went by, or nothing if no label was missing.
func (n *Node) Foresee(vendors []*model.Vendor) (signs []string) {
	labels := map[string]string{}
	maps.Copy(labels, n.Labels)
	set := func(key, value, sign string) {
		if value != "" && labels[key] != value {
			labels[key] = value
			signs = append(signs, sign)
		}
	}
	if !n.HasNFD {
		const sign = "the OS from nodeInfo"
		set(names.OSID, n.OS.ID, sign)
		set(names.OSVersionID, n.OS.VersionID, sign)
		set(names.OSMajor, n.OS.Major(), sign)
		set(names.KernelRelease, labelValue(n.Status.NodeInfo.KernelVersion), sign)
	}
	set(names.OSBuild, n.OS.Build, "the OS from nodeInfo")
	for _, gpu := range n.GPUs {
		if slices.Contains(vendors, gpu.Vendor) && !n.HidesFromNFD(gpu.Vendor) {
			set(gpu.Vendor.Present, "true", "the "+gpu.Vendor.Name+" GPU from "+gpu.Sign)
		}
	}
	n.Labels = labels
	return slices.Compact(signs)
}

// Major is the number that VersionID starts with. Talos's starts with none.
func (o OS) Major() string {
	return strings.TrimSuffix(o.VersionID, strings.TrimLeft(o.VersionID, "0123456789"))
}

// labelValue does to a kernel's release what NFD does.
func labelValue(text string) string {
	return strings.Trim(notInLabel().ReplaceAllString(text, "_"), "-_.")
}

var notInLabel = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[^\w.-]`) })
