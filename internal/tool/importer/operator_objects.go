package importer

import (
	"maps"
	"slices"

	"github.com/gpuloom/gpuloom/generator/spec"
	"github.com/gpuloom/gpuloom/internal/model"
)

// This file has the GPU Operator's other custom resources: NVIDIADriver, which is a driver for some nodes, and GPUCluster, which is for DRA.

const gpuClusterName = "GPUCluster"

func gpuCluster() *chart {
	c := clusterPolicy()
	c.name, c.handsOut = gpuClusterName, always(model.OffersClaims)
	c.keys = func() *keys { return withDRAKeys(operatorKeys()) }
	c.pods = (*importer).operatorChartPods
	c.convert = func(im *importer, values *node) {
		o := operator{im, values, false}
		if o.driverObjects(values.field("driver")); len(im.drivers) == 0 {
			im.caution("A GPUCluster does not show the driver, so the spec takes it from the hosts. If the operator runs it, " +
				"import again with the output of `kubectl get nvidiadrivers -o yaml` too.")
		}
		o.driverRoot(values.at("hostPaths.driverInstallDir"))
		o.kubeletRoot(values.at("hostPaths.kubeletRootDir"), "")
		o.dra()
		o.optionalParts()
		// A GPUCluster needs no toolkit, so the hosts may have none. gpuloom's labeller, exporter and validator do need one.
		if slices.Contains(o.Profile.NVIDIA.ToolkitModes, spec.Container) && o.carry(values, func(s *spec.Stack) { s.NVIDIA.Toolkit = &spec.Toolkit{Mode: spec.Container} }) {
			im.assume("A GPUCluster runs no container toolkit, but some of gpuloom's pods need one, so the spec adds a toolkit container. " +
				"If the hosts have the toolkit already, write `nvidia.toolkit.mode: preinstalled`.")
		}
		if values.field("dcgmExporter").shape == mapping {
			o.metrics()
		}
	}
	return c
}

// withDriversOwner adds a ClusterPolicy with the operator's defaults, if the files have NVIDIADriver objects and nothing that uses them.
func (im *importer) withDriversOwner(all []install) []install {
	if len(im.drivers) == 0 || slices.ContainsFunc(all, func(in install) bool { return in.chart.vendor == model.NVIDIA && in.chart.role == operatorRole }) {
		return all
	}
	im.caution("The files have NVIDIADriver objects, but neither the operator's values nor its ClusterPolicy, so the spec has the operator's defaults " +
		"for all but the driver. Import again with one of those too.")
	from := &node{origin: im.drivers[0].origin, key: im.drivers[0].key}
	values := im.parsed(&node{value: "driver: {useNvidiaDriverCRD: true}", origin: from.origin})[0]
	return append(all, install{chart: clusterPolicy(), values: values, from: from})
}

// usesDriverObjects reports whether NVIDIADriver objects take the place of the driver block.
func (o operator) usesDriverObjects(block *node) bool {
	if !o.helm {
		return o.flag(block.field("useNvidiaDriverCRD"), false)
	}
	return o.flag(block.at("nvidiaDriverCRD.enabled"), false)
}

// driverObjects carries each NVIDIADriver. One that selects no nodes in particular becomes the top level's driver, and each other a pool.
func (o operator) driverObjects(policy *node) {
	for _, object := range o.drivers {
		object.settled = true
		s := object.field("spec")
		if kind := s.field("driverType").value; kind != "" && kind != "gpu" {
			o.note(object, Lost, "gpuloom does not set up vGPU. Install that driver on the hosts.")
			continue
		}
		s.field("driverType").settled, s.field("default").settled = true, true
		selector := o.labels(s.field("nodeSelector"))
		maps.DeleteFunc(selector, func(key, _ string) bool { return meansGPU(model.NVIDIA, key) || key == "kubernetes.io/os" })
		top := *o.stack.NVIDIA.Driver
		if (operator{o.importer, s, false}).driverOf(s) && len(selector) > 0 {
			o.driverPool(object, selector, top)
		}
		o.later = append(o.later, func() {
			if len(o.drivers) == 1 {
				o.entriesOf(model.NVIDIADriver).operand(s)
			}
			o.reportRest(s, driverObjectKeys())
		})
	}
	if o.stack.NVIDIA.Driver.Mode == spec.Container {
		o.update(policy)
	} else if len(o.stack.Pools) > 0 {
		o.assume(updateOfObjects)
		o.assume("Each NVIDIADriver became a pool. Nodes outside those pools had no driver container, so the spec takes their driver from the host.")
	}
}

// driverPool moves the driver that was just carried to the top level into a pool, and puts the top level's own back.
func (o operator) driverPool(object *node, selector map[string]string, top spec.Driver) {
	driver, key := *o.stack.NVIDIA.Driver, o.stack.PoolLabel
	o.carry(object, func(s *spec.Stack) { s.NVIDIA.Driver = &top })
	if key == "" {
		key = slices.Sorted(maps.Keys(selector))[0]
	}
	value, found := selector[key]
	pool := spec.Pool{Name: poolName(object.at("metadata.name").value), Values: []string{value}, NVIDIA: &spec.NVIDIA{Driver: &driver}}
	if top.Mode != spec.Container {
		pool.NVIDIA.Update = &spec.Update{Strategy: onDelete, EvictEmptyDir: new(false)}
	}
	switch {
	case !found:
		o.note(object, Lost, "One label tells all pools apart, here %s, and this object selects on another. Give its nodes that label, and add a pool for them.", key)
	case o.carry(object, func(s *spec.Stack) { s.PoolLabel, s.Pools = key, append(s.Pools, pool) }):
		if len(selector) > 1 {
			o.note(object.at("spec.nodeSelector"), Lost, "One label tells all pools apart, so the pool has every node with its value of %s, whatever their other labels.", key)
		}
		return
	}
	o.caution("The spec has no driver for the nodes of %s. Add a pool for them (`gpuloom explain docs/pools.md`).", object.key)
}

// driverObjectKeys are those of an NVIDIADriver's spec, which has most of a ClusterPolicy's driver block.
func driverObjectKeys() *keys {
	policy := clusterPolicyKeys()
	k := policy.children["driver"]
	k.children["gds"], k.children["gdrcopy"] = policy.children["gds"], policy.children["gdrcopy"]
	delete(k.children, "upgradePolicy")
	k.carried("nodeSelector repoConfig.name")
	k.add(Needless, everyTaint, "tolerations")
	k.add(Lost, updateOfObjects, "upgradePolicy")
	k.add(Lost, "Write it under components.nvidia-driver, which is for the drivers of all pools.", "env resources labels annotations priorityClassName=system-node-critical")
	k.add(Lost, noVGPU, "virtualTopologyConfig licensingConfig.name")
	k.patched(model.NVIDIADriver.Name, "nodeAffinity podSecurityContext")
	return k
}
