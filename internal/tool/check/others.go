package check

import (
	"slices"

	"github.com/gpuloom/gpuloom/internal/model"
	"github.com/gpuloom/gpuloom/internal/tool/finding"
)

// others lists the cluster's DaemonSets that are not the stack's, and that have one of the jobs.
func (f *forecast) others(jobs ...model.Job) (list []*workload) {
	for _, r := range f.Live.DaemonSets {
		if component := model.IdentifyDaemonSet(r.Name, &r.Spec.Template); component != nil && slices.Contains(jobs, component.Job) {
			w := newWorkload(r)
			w.component, list = component, append(list, w)
		}
	}
	return list
}

// reportClashes reports an error on each node that gets both our pod and someone else's. If no node does, it adds only a note.
func (f *forecast) reportClashes(all *finding.List, other *workload, what string, getsOurs func(*gpu) bool) {
	name := other.Namespace + "/" + other.Name
	fix := "remove it with the tool that installed it, or keep it off the stack's nodes"
	before := len(*all)
	for _, g := range f.gpus {
		if getsOurs(g) && other.fits(g.node) {
			all.Add(g.Name, finding.New(finding.Error, fix, "DaemonSet %s runs another %s here, and a node can have only one", name, what))
		}
	}
	if len(*all) == before {
		all.Add("", finding.New(finding.Info, fix, "DaemonSet %s is another %s, though today on none of the stack's nodes", name, what))
	}
}
