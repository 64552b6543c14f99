// Package names holds the label keys and naming rules that users' tools rely
// on. None of them may ever change.
package names

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
)

// Product is the value of PartOfLabel and ManagedByLabel.
const Product = "gpuloom"

// Labels on the rendered objects and pods.
const (
	ComponentLabel = "app.kubernetes.io/name"
	PartOfLabel    = "app.kubernetes.io/part-of"
	ManagedByLabel = "app.kubernetes.io/managed-by"
	// WorkloadLabel is the only label in a workload's selector.
	WorkloadLabel = "gpuloom.dev/workload"
	AppLabel      = "app"
)

// Parts of our pods that the tools look for.
const (
	// These are init containers.
	WaitForDriver, CheckInjection, ChooseLayout = "wait-for-driver", "check-injection", "choose-layout"
	// DriverManager is the init container that unloads an earlier driver.
	DriverManager = "driver-manager"
	// Checksum is the annotation that hashes a pod's files, and DriverDigest the variable that hashes what a driver loads.
	Checksum, DriverDigest = "gpuloom.dev/config-checksum", "DRIVER_CONFIG_DIGEST"
)

// What an upgrade writes or reads on nodes and DaemonSets.
const (
	// Upgrade is the key of the taint that holds a node, of the label that shows its stage, and of the annotation that has the details.
	Upgrade = "gpuloom.dev/upgrade"
	// UpgradePolicy is the annotation of a DaemonSet whose pods the upgrader in the cluster replaces.
	UpgradePolicy = "gpuloom.dev/upgrade-policy"
	// WaitingDriver is the node annotation by which a driver pod says that jobs keep it from loading its driver. The value is its digest.
	WaitingDriver = "gpuloom.dev/waiting-driver"
	// Owner is the node label that a take-over from the GPU Operator sets to Product.
	Owner = "gpuloom.dev/owner"
	// SkipUpgrade is the GPU Operator's node label. If it is true, upgrades leave the node alone.
	SkipUpgrade = "nvidia.com/gpu-driver-upgrade.skip"
)

// TakeOverPage is where messages send those who come from the GPU Operator.
const TakeOverPage = "`gpuloom explain docs/migrating.md#taking-over-from-the-gpu-operator`"

// Node labels that NFD sets.
const (
	NFDPrefix     = "feature.node.kubernetes.io/"
	OSID          = NFDPrefix + "system-os_release.ID"
	OSVersionID   = NFDPrefix + "system-os_release.VERSION_ID"
	OSMajor       = NFDPrefix + "system-os_release.VERSION_ID.major"
	OSBuild       = NFDPrefix + "system-os_release.OSTREE_VERSION"
	KernelRelease = NFDPrefix + "kernel-version.full"
)

// Node labels that others set, and that both the renderer and the tools read.
const (
	// DeployPrefix starts the labels that turn one of NVIDIA's pods off, or pause it.
	DeployPrefix = "nvidia.com/gpu.deploy."
	// PausedForDriver is what NVIDIA's driver manager sets such a label to, or appends to a value other than true.
	PausedForDriver = "paused-for-driver-upgrade"
	// MIGLayout tells the MIG manager which layout to apply.
	MIGLayout = "nvidia.com/mig.config"
	// MIGCapable is set by GFD. It is false if none of the node's GPUs can be partitioned.
	MIGCapable = "nvidia.com/mig.capable"
	// DriverVersion is the version of the driver that GFD last saw.
	DriverVersion = "nvidia.com/cuda.driver-version.full"
	// KarpenterGPU holds a vendor's CloudName.
	KarpenterGPU = "karpenter.k8s.aws/instance-gpu-manufacturer"
)

// Node labels that clouds set, whatever the node's profile.
var (
	// CloudGPULabels hold a vendor's CloudName.
	CloudGPULabels = []string{KarpenterGPU, "eks.amazonaws.com/instance-gpu-manufacturer", "kubernetes.azure.com/accelerator"}
	// NodeGroupLabels name a group of like nodes.
	NodeGroupLabels = []string{"karpenter.sh/nodepool", "eks.amazonaws.com/nodegroup", "cloud.google.com/gke-nodepool", "kubernetes.azure.com/agentpool"}
)

// PCILabel is the node label by which NFD reports a PCI device. NFD's configuration decides which of class, vendor and device it holds.
func PCILabel(ids ...string) string { return NFDPrefix + "pci-" + strings.Join(ids, "_") + ".present" }

// DriverInstaller is the name of the DaemonSet, and of its container, by which a platform puts a driver on the host.
const DriverInstaller = "nvidia-driver-installer"

// RuntimeClass is the name of NVIDIA's runtime handler, and of its class.
const RuntimeClass = "nvidia"

// Workload joins the parts that are not empty into a DNS label. If the result must be shortened or
// have characters replaced, a hash of the original is added, so that different names stay different.
func Workload(parts ...string) string {
	name := strings.Join(slices.DeleteFunc(slices.Clone(parts), func(part string) bool { return part == "" }), "-")
	if len(validation.IsDNS1123Label(name)) == 0 {
		return name
	}
	safe := regexp.MustCompile(`[^a-z0-9]`).ReplaceAllString(name, "-")
	sum := sha256.Sum256([]byte(name))
	return fmt.Sprintf("%.54s-%x", safe, sum[:4])
}
