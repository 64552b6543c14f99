package importer

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gpuloom/gpuloom/generator/spec"
	"github.com/gpuloom/gpuloom/internal/model"
	"github.com/gpuloom/gpuloom/internal/model/lists"
	"github.com/gpuloom/gpuloom/internal/model/names"
	"github.com/gpuloom/gpuloom/internal/plan"
)

// steps returns the cut-over order. The old stack is removed before the new one is applied.
// Otherwise a node would have two plugins, and the removal would delete some of the new objects too.
func (im *importer) steps(installs []install) []string {
	s := im.stack
	driver := spec.Driver{}
	if s.NVIDIA != nil {
		driver = *s.NVIDIA.Driver
	}
	container := driver.Mode == spec.Container

	review := "Save the spec as gpuloom.yaml, see to the points above, and run `gpuloom check --cluster`. " +
		"It reports the old stack until that is gone."
	if container && driver.Version == "" {
		review += " The driver will be " + im.release.NVIDIADriver.Version + "; to keep the one that you run, write nvidia.driver.version."
	}
	if n := im.plan.Pools[0].NVIDIA; n != nil && n.RuntimeClass != "" && n.DeviceClass == "" && !im.keptCDI {
		review += " Your GPU pods must set `runtimeClassName: " + n.RuntimeClass + "`, unless that is the nodes' default runtime."
	}
	steps := append([]string{review}, im.firstSteps...)

	for _, vendor := range im.labelRules {
		steps = append(steps, "The old chart's rule for the label "+vendor.Present+" goes with it. Unless you have kept that rule, apply this one, "+
			"and keep it beside the spec: "+im.labelRule(vendor))
	}
	for _, vendor := range lists.Where(model.Vendors, func(vendor *model.Vendor) bool { return slices.Contains(im.vanishing, vendor.Present) }) {
		steps = append(steps, "If any workload of yours selects on "+vendor.Present+", save this rule in a file, apply it, and keep it beside the spec: "+im.labelRule(vendor))
	}
	operator := slices.IndexFunc(installs, func(in install) bool { return in.chart.role == operatorRole && in.chart.vendor == model.NVIDIA })
	if operator >= 0 && s.NFD.Mode == spec.NFDExisting && !slices.Contains(im.nfd.ruled, model.NVIDIA.Present) {
		steps = append(steps, "The operator gives each new GPU node the label "+model.NVIDIA.Present+", and with your own NFD the spec does not. "+
			"If any workload of yours selects on it, save this rule in a file, apply it, and keep it beside the spec: "+im.labelRule(model.NVIDIA))
	}
	if s.NVIDIA != nil && s.NVIDIA.MIG != nil && im.plan.Pools[0].NVIDIA.MIG.Layout == "" && im.hadMIGManager {
		steps = append(steps, "If `kubectl get nodes -L "+names.MIGLayout+"` shows a layout other than "+plan.NoMIG+", add `layout: "+plan.FromLabel+
			"` under nvidia.mig, or describe it under layouts. Without either, the spec runs no MIG manager, and nothing makes the partitions again after a reboot.")
	}
	// A GPUCluster can be deleted only while its operator runs, which a take-over does not allow for.
	if operator >= 0 && !installs[operator].isGPUCluster() {
		steps = append(steps, im.takeOver(installs, driver))
	}
	if im.hadContainer {
		steps = append(steps, "Stop the GPU workloads. A driver or toolkit that the old stack installed goes with its pods.")
	}
	if s.NVIDIA != nil && (s.NVIDIA.Allocation == byClaims || im.hasJob(model.NVIDIA, model.OffersClaims)) {
		steps = append(steps, "Remove the pods that hold a ResourceClaim, and then any ComputeDomain. Neither can finish terminating once the old DRA driver is gone.")
	} else if slices.ContainsFunc(installs, func(in install) bool {
		return in.chart.role == draRole || in.chart.handsOut(in.values) == model.OffersClaims
	}) {
		steps = append(steps, "Remove the pods that hold a ResourceClaim. They cannot finish terminating once the old DRA driver is gone.")
	}
	others := slices.Concat(installs, im.rivals)
	if operator >= 0 {
		steps = append(steps, im.removeOperator(installs[operator])+" Your files have it as "+installs[operator].String()+".")
		others = slices.Delete(others, operator, operator+1)
	}
	if len(others) > 0 {
		steps = append(steps, removeOthers(others))
	}
	steps = append(steps, "Wait until the old pods are gone and any uninstall hooks have run. If your GitOps tool does not prune, delete the objects yourself. "+
		"No new GPU pod starts from now until the last step.")
	return slices.Concat(steps, im.hostSteps, []string{"Apply: `gpuloom render | kubectl apply -f -`." + im.objectsToCopy(driver)}, im.lastSteps,
		[]string{"Wait until each GPU node's validator is Ready. If one is not, run `gpuloom doctor`."})
}

// String names the object that deploys the install, or else its chart, and says where that is written.
func (in install) String() string {
	// The path of a key inside an object starts with that object's kind and name.
	name, _, _ := strings.Cut(in.from.path(), ".")
	if !strings.Contains(name, "/") {
		name = in.chart.name
	}
	return fmt.Sprintf("%s (%s:%d)", name, in.from.file, in.from.line)
}

func (in install) isGPUCluster() bool {
	return in.chart.name == gpuClusterName || in.values.at("gpuCluster.deployCR").isTrue()
}

func (im *importer) removeOperator(in install) string {
	remove := "the ClusterPolicy and uninstall the operator, or delete both from Git and let them be pruned."
	if len(im.drivers) > 0 || in.values.at("driver.nvidiaDriverCRD.enabled").isTrue() {
		remove = "each NVIDIADriver and " + remove
	}
	switch {
	case in.isGPUCluster():
		return "Delete the GPUCluster and any NVIDIADriver while the operator still runs, and wait until they are gone. Then uninstall the operator."
	case im.losesRuntimeClass():
		return dropRuntimeClass + " Then delete " + remove
	case !im.renders("RuntimeClass", im.plan.Pools[0].NVIDIA.Handler):
		return keepRuntimeClass + " Then delete " + remove
	}
	return "Delete " + remove + " Done later, this would delete the new RuntimeClass too."
}

// removeOthers names each part of the old stack but the GPU Operator.
func removeOthers(installs []install) string {
	parts := lists.Map(installs, install.String)
	step := "Uninstall these, or remove them from Git and let them be pruned: " + strings.Join(slices.Compact(parts), ", ") + "."
	if slices.ContainsFunc(installs, func(in install) bool {
		return in.chart.name == deviceConfigName || in.chart.role == operatorRole && in.chart.vendor == model.AMD
	}) {
		step += " Delete each DeviceConfig first, since AMD's chart refuses to go while there is one."
	}
	return step
}

const dropRuntimeClass = "Remove runtimeClassName from your GPU workloads: the operator's RuntimeClass goes with it, and the spec has none."

const keepRuntimeClass = "Keep the RuntimeClass nvidia. The spec leaves it to the distribution, but the operator has made itself its owner, so it would go " +
	"with the ClusterPolicy. Suspend any Flux or Argo CD that manages the operator, and stop the operator with " +
	"`kubectl scale deployment -n NAMESPACE gpu-operator --replicas=0`. When its pod is gone, run " +
	"`kubectl patch runtimeclass nvidia --type=merge --patch '{\"metadata\": {\"ownerReferences\": null}}'`."

// labelRule is a NodeFeatureRule that keeps a vendor's label on its nodes. It is JSON, which may be wrapped at any space.
func (im *importer) labelRule(vendor *model.Vendor) string {
	group, namespace := "nfd.k8s-sigs.io", ""
	if im.Profile.OwnNFD {
		group, namespace = "nfd.openshift.io", `, "namespace": "openshift-nfd"`
	}
	return fmt.Sprintf(`{"apiVersion": "%[5]s/v1alpha1", "kind": "NodeFeatureRule", "metadata": {"name": "%[1]s-gpu-nodes"%[6]s}, "spec": {"rules": [`+
		`{"name": "%[1]s-gpu", "labels": {%[2]q: "true"}, "matchFeatures": [{"feature": "pci.device", "matchExpressions": `+
		`{"vendor": {"op": "In", "value": [%[3]q]}, "class": {"op": "In", "value": ["%[4]s"]}}}]}]}}`,
		vendor.Name, vendor.Present, vendor.PCIVendor, strings.Join(vendor.PCIClasses, `", "`), group, namespace)
}

func (im *importer) losesRuntimeClass() bool { return im.plan.Pools[0].NVIDIA.Handler == "" }

// takeOver offers the way that lets jobs finish. It repeats what the later steps say of this spec alone, which the page cannot know.
func (im *importer) takeOver(installs []install, driver spec.Driver) string {
	text := "To move node by node and let jobs finish, use `gpuloom upgrade --take-over` as " + names.TakeOverPage + " describes."
	if slices.ContainsFunc(installs, func(in install) bool {
		return in.chart.vendor == model.NVIDIA && in.chart.role != operatorRole && in.chart.role != companionRole
	}) {
		text += " It refuses a node on which another chart's plugin or DRA driver runs, so remove that chart first."
	}
	if im.losesRuntimeClass() {
		text += " " + dropRuntimeClass
	}
	return text + im.objectsToCopy(driver) + " The steps below are the other way, which moves all nodes at once."
}

// objectsToCopy is a sentence, with a space before it, on what the spec names but does not render. It may be empty.
func (im *importer) objectsToCopy(driver spec.Driver) string {
	copies := lists.Map(im.stack.Images.PullSecrets, func(name string) string { return "Secret " + name })
	if build := driver.Build; build != nil {
		for _, name := range []string{build.CAConfigMap, build.RepoConfigMap} {
			if name != "" {
				copies = append(copies, "ConfigMap "+name)
			}
		}
	}
	if len(copies) == 0 {
		return ""
	}
	return " Create these in the namespace " + plan.DefaultNamespace + ": " + strings.Join(copies, ", ") + "."
}
