package check

import (
	"slices"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/gpuloom/gpuloom/generator/spec"
	"github.com/gpuloom/gpuloom/internal/nodes"
	"github.com/gpuloom/gpuloom/internal/plan"
)

// Components that rules ask about.
const (
	nfdWorker = "nfd-worker"
	driver    = "nvidia-driver"
	toolkit   = "nvidia-toolkit"
	dra       = "nvidia-dra"
)

// forecast is the cluster as it will be once the stack has settled.
type forecast struct {
	Input
	daemonSets []*workload
	nodes      []*node
	gpus       []*gpu
}

type node struct {
	*nodes.Node
	pool *plan.Pool
	// signs are what its missing labels were foreseen from.
	signs []string
	// pods are bound, and pending ones are made for the node but cannot be.
	pods    []*workload
	pending []pendingPod
}

// gpu is one vendor's GPUs on one node.
type gpu struct {
	*node
	vendor string
	// plugin is the device plugin or DRA driver that is made for the node, if any.
	plugin *workload
	// noPlugin and noDriver are why one that the pool has stays away.
	noPlugin, noDriver exclusions
}

func foresee(in Input) (*forecast, error) {
	f := &forecast{Input: in}
	for _, w := range in.Workloads {
		if w.Kind == "DaemonSet" {
			f.daemonSets = append(f.daemonSets, newWorkload(w))
		}
	}
	var profiles []*spec.Profile
	for _, pool := range in.Pools {
		profiles = append(profiles, pool.Profile)
	}
	described, err := nodes.Describe(in.Nodes, profiles...)
	if err != nil {
		return nil, err
	}
	vendors, scheduler := f.vendors(), newScheduler(f.daemonSets)
	for _, one := range described {
		n := &node{Node: one}
		if slices.ContainsFunc(f.daemonSets, func(w *workload) bool { return w.Component() == nfdWorker && w.wants(n) }) {
			n.signs = n.Foresee(vendors)
		}
		n.pool = f.poolOf(n)
		scheduler.place(n)
		f.nodes = append(f.nodes, n)
		f.addGPUs(n)
	}
	return f, nil
}

func (f *forecast) addGPUs(n *node) {
	for _, v := range nodes.Vendors {
		planned := vendorOf(n.pool, v.Name)
		if planned != nil && len(planned.Detect) > 0 && !n.Has(v.Name) && labels.SelectorFromSet(planned.Detect).Matches(labels.Set(n.Labels)) {
			n.GPUs = append(n.GPUs, nodes.GPU{Vendor: v.Name, Sign: v.Name + ".detect"})
		}
		if !n.Has(v.Name) {
			continue
		}
		g := &gpu{node: n, vendor: v.Name, plugin: n.gets(pluginComponent(n.pool, v.Name))}
		if planned != nil && g.plugin == nil {
			g.noPlugin = f.whyNot(pluginComponent(n.pool, v.Name), n)
		}
		if g.isNVIDIA() && n.pool.NVIDIA.Driver != nil && n.gets(driver) == nil {
			g.noDriver = f.whyNot(driver, n)
		}
		f.gpus = append(f.gpus, g)
	}
}

func (f *forecast) poolOf(n *node) *plan.Pool {
	if value, labelled := n.Labels[f.PoolLabel]; labelled {
		for _, pool := range f.Pools[1:] {
			if slices.Contains(pool.Values, value) {
				return pool
			}
		}
	}
	return f.Pools[0]
}

// vendors are those that are on in any pool.
func (s Stack) vendors() []string {
	var on []string
	for _, v := range nodes.Vendors {
		if s.Any(func(pool *plan.Pool) bool { return vendorOf(pool, v.Name) != nil }) {
			on = append(on, v.Name)
		}
	}
	return on
}

// vendorOf is nil for a vendor that is off.
func vendorOf(pool *plan.Pool, vendor string) *plan.Vendor {
	switch {
	case vendor == nodes.NVIDIA && pool.NVIDIA != nil:
		return &pool.NVIDIA.Vendor
	case vendor == nodes.Intel && pool.Intel != nil:
		return &pool.Intel.Vendor
	case vendor == nodes.AMD && pool.AMD != nil:
		return &pool.AMD.Vendor
	}
	return nil
}

func pluginComponent(pool *plan.Pool, vendor string) string {
	if vendor == nodes.NVIDIA && pool.NVIDIA != nil && pool.NVIDIA.DRA {
		return dra
	}
	return vendor + "-device-plugin"
}

// gets returns the DaemonSet of a component that makes a pod for the node, or nil.
func (n *node) gets(component string) *workload {
	for _, w := range n.pods {
		if w.Component() == component {
			return w
		}
	}
	for _, p := range n.pending {
		if p.Component() == component {
			return p.workload
		}
	}
	return nil
}

// isNVIDIA reports whether these are NVIDIA GPUs that get our plugin.
func (g *gpu) isNVIDIA() bool {
	return g.vendor == nodes.NVIDIA && g.plugin != nil
}

// isMeant reports whether the spec means to serve these GPUs, whether or not it will.
func (g *gpu) isMeant() bool {
	return vendorOf(g.pool, g.vendor) != nil && g.OwnPlugin(g.vendor) == "" && g.noPlugin.first(byChoice) == nil
}
