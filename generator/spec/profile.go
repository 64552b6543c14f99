package spec

// Profile holds the facts about a distribution's hosts.
type Profile struct {
	// What spec.profile says to choose it.
	Name string `json:"name"`
	// The profile that supplies each field that this one does not write.
	// Default: generic.
	Extends string `json:"extends,omitzero"`
	// One line for people.
	Description string `json:"description,omitzero"`
	// How to recognise the OS.
	OS ProfileOS `json:"os,omitzero"`
	// How check and init know a platform whose OS runs elsewhere too: labels,
	// of which its nodes have all. "*" is any value.
	NodeLabels map[string]string `json:"nodeLabels,omitzero"`
	// The container runtimes that it can have, the default first.
	Runtimes []string `json:"runtimes,omitzero"`
	// No GPU pod runs on a node that has one of these values of a label.
	AvoidNodes map[string][]string `json:"avoidNodes,omitzero"`
	// As avoidNodes, but NFD's worker keeps away too. Default: the nodes of
	// Fargate and EKS Auto Mode.
	SkipNodes map[string][]string `json:"skipNodes,omitzero"`
	// The cluster admits a pod of a critical priority class only under a
	// ResourceQuota, so the stack includes one.
	CriticalPodQuota bool `json:"criticalPodQuota,omitzero"`
	// The host has no systemd, without which the MIG manager hangs.
	NoSystemd bool `json:"noSystemd,omitzero"`
	// Pods are admitted by OpenShift's security context constraints.
	SecurityContextConstraints bool `json:"securityContextConstraints,omitzero"`
	// The platform has its own NFD, so nfd.mode must be written, and labels
	// reach that NFD through files instead of NodeFeature objects.
	OwnNFD bool `json:"ownNFD,omitzero"`
	// The platform's own device plugins for GPUs that are not NVIDIA's.
	OtherPlugins []OtherPlugin `json:"otherPlugins,omitzero"`
	// What NVIDIA's software finds on the host.
	NVIDIA ProfileNVIDIA `json:"nvidia,omitzero"`
}

// ProfileOS identifies an operating system.
type ProfileOS struct {
	// Values of ID in /etc/os-release. None means any Linux.
	IDs []string `json:"ids,omitzero"`
	// A regular expression that the whole of each of osVersions must match.
	VersionPattern string `json:"versionPattern,omitzero"`
	// A version to show in error messages.
	VersionExample string `json:"versionExample,omitzero"`
	// How check and init tell the OS of a node that NFD has not labelled yet.
	Images []OSImage `json:"images,omitzero"`
	// What must be built into the OS for a vendor's GPUs to work.
	Extensions []OSExtension `json:"extensions,omitzero"`
}

// OSImage says what a node's status.nodeInfo.osImage tells of its /etc/os-release.
type OSImage struct {
	// A regular expression for the whole of osImage.
	Pattern string `json:"pattern"`
	// The node's ID.
	ID string `json:"id"`
	// The node's VERSION_ID, in which ${1} is the pattern's first group.
	VersionID string `json:"versionID,omitzero"`
	// The node's OSTREE_VERSION, written as versionID is.
	Build string `json:"build,omitzero"`
}

// OSExtension is a part of the OS that shows as a label or annotation of the node.
type OSExtension struct {
	// What to call it in messages.
	Name string `json:"name"`
	// Whose GPUs need it.
	Vendor string `json:"vendor" enum:"nvidia,intel,amd"`
	// A regular expression for the key of the label or annotation.
	Key string `json:"key"`
	// A regular expression for the values of VERSION_ID that need and show it.
	// Default: all.
	VersionIDs string `json:"versionIDs,omitzero"`
}

// ProfileNVIDIA holds the facts that NVIDIA's components ask for.
type ProfileNVIDIA struct {
	// The driver modes that can work, the default first.
	DriverModes []Mode `json:"driverModes,omitzero" enum:"preinstalled,container"`
	// The toolkit modes that can work.
	ToolkitModes []Mode `json:"toolkitModes,omitzero" enum:"preinstalled,container"`
	// Why the other modes cannot work, for error messages.
	ModesReason string `json:"modesReason,omitzero"`
	// Where a preinstalled driver may have its nvidia-smi.
	SMIPaths []string `json:"smiPaths,omitzero"`
	// The directory that holds a preinstalled driver's bin and lib64. Default: /.
	DriverRoot string `json:"driverRoot,omitzero"`
	// Where the toolkit container installs its programs. Default: /usr/local/nvidia.
	ToolkitDir string `json:"toolkitDir,omitzero"`
	// The runtime handler of a preinstalled toolkit, which also names the
	// RuntimeClass. Default: nvidia.
	RuntimeHandler string `json:"runtimeHandler,omitzero"`
	// How the plugin tells a preinstalled toolkit a container's GPUs. Default: envvar.
	DeviceListStrategy string `json:"deviceListStrategy,omitzero" enum:"envvar,volume-mounts"`
	// What the plugin calls a GPU when it does so. Default: uuid.
	DeviceIDStrategy string `json:"deviceIDStrategy,omitzero" enum:"uuid,index"`
	// The device plugin that the platform runs by itself, if it has one.
	PlatformPlugin *PlatformPlugin `json:"platformPlugin,omitzero"`
	// If set, the MIG manager is refused, and this says why and what to do.
	NoMIGManager string `json:"noMIGManager,omitzero"`
	// The host runs every container with NVIDIA's runtime, so no RuntimeClass
	// is needed.
	DefaultRuntime bool `json:"defaultRuntime,omitzero"`
	// The platform labels NVIDIA nodes, so nfd.mode: none needs no detect.
	PlatformLabels bool `json:"platformLabels,omitzero"`
	// With nfd.mode: none, a node that has all of these labels has NVIDIA GPUs.
	// "*" is any value.
	GPULabels map[string]string `json:"gpuLabels,omitzero"`
	// The root of a preinstalled driver for the DRA driver, which looks in
	// lib64 and bin. Default: driverRoot.
	DRADriverRoot string `json:"draDriverRoot,omitzero"`
	// A regular expression for the osVersions on which DRA works. Default: all.
	DRAOSVersions string `json:"draOSVersions,omitzero"`
	// NVIDIA's driver images for this OS. Each becomes a DaemonSet.
	DriverImages []DriverImage `json:"driverImages,omitzero"`
	// The cluster's own Driver Toolkit image. If set, drivers compile in it.
	DriverToolkit string `json:"driverToolkit,omitzero"`
	// Where the driver image keeps its package repository files.
	RepoDir string `json:"repoDir,omitzero"`
	// Where the driver image takes extra certificates.
	CADir string `json:"caDir,omitzero"`
	// The program in the driver image that reads caDir.
	CACommand string `json:"caCommand,omitzero"`
	// Host files that entitle the driver container to the OS's packages.
	Subscription []HostFile `json:"subscription,omitzero"`
}

// PlatformPlugin is a device plugin that a platform runs. Its nodes get
// `allocation: platform`. If when or unless tells them from the others, that
// holds whatever the spec says. If not, it is the default for every node.
type PlatformPlugin struct {
	// It runs on nodes that have all of these labels. "*" is any value.
	When map[string]string `json:"when,omitzero"`
	// But not on those that have any of these.
	Unless map[string]string `json:"unless,omitzero"`
	// How to turn it off, for messages.
	TurnOff string `json:"turnOff,omitzero"`
	// A regular expression for the osVersions on which it can be turned off.
	// Default: all.
	TurnOffVersions string `json:"turnOffVersions,omitzero"`
	// Its nodes run the platform's exporter too, so they get none of ours.
	HasExporter bool `json:"hasExporter,omitzero"`
	// Its nodes have no toolkit. The plugin mounts driverRoot in containers.
	NoToolkit bool `json:"noToolkit,omitzero"`
	// It tells the kubelet of a GPU by its device file, such as nvidia0, and
	// not by its UUID.
	NamesDeviceFiles bool `json:"namesDeviceFiles,omitzero"`
}

// OtherPlugin is a platform's device plugin for Intel's or AMD's GPUs. Its
// nodes get none of our pods for that vendor.
type OtherPlugin struct {
	// Whose GPUs it hands out.
	Vendor string `json:"vendor" enum:"intel,amd"`
	// It runs on nodes that have all of these labels. "*" is any value.
	When map[string]string `json:"when,omitzero"`
	// But not on those that have any of these.
	Unless map[string]string `json:"unless,omitzero"`
}

// DriverImage pairs a tag of NVIDIA's driver image with the nodes that it serves.
type DriverImage struct {
	// What follows the driver version in the image's tag, such as rhel9.
	Tag string `json:"tag"`
	// The image's name, without a tag. Default: NVIDIA's.
	Repository string `json:"repository,omitzero"`
	// The nodes' ID in /etc/os-release.
	ID string `json:"id"`
	// The nodes' whole VERSION_ID. Set this or major.
	VersionID string `json:"versionID,omitzero"`
	// The first number of the nodes' VERSION_ID. Set this or versionID.
	Major string `json:"major,omitzero"`
	// A regular expression for the osVersions that it serves.
	OSVersions string `json:"osVersions"`
	// A regular expression for the RHCOS builds that it serves.
	Builds string `json:"builds,omitzero"`
	// A regular expression for the kernels that it has precompiled images for.
	Kernels string `json:"kernels,omitzero"`
	// There is no image that compiles on the node, so the spec must list kernels.
	PrecompiledOnly bool `json:"precompiledOnly,omitzero"`
	// Host files that the driver container needs.
	Mounts []HostFile `json:"mounts,omitzero"`
	// The values of kubernetes.io/arch that it works on. Default: all.
	Architectures []string `json:"architectures,omitzero"`
	// What follows the version in the tags of the GDS and GDRCopy images, if
	// there are any that work here.
	GPUDirectTag string `json:"gpuDirectTag,omitzero"`
}

// HostFile is a host path that a container mounts read-only.
type HostFile struct {
	// The path on the host.
	HostPath string `json:"hostPath"`
	// The path in the container.
	MountPath string `json:"mountPath"`
	// What must be at hostPath.
	Type string `json:"type" enum:"Directory,File"`
}
