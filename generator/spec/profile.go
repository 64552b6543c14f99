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
	// The container runtimes that it can have, the default first.
	Runtimes []string `json:"runtimes,omitzero"`
	// No GPU pod runs on a node that has one of these values of a label.
	AvoidNodes map[string][]string `json:"avoidNodes,omitzero"`
	// The host has no systemd, without which the MIG manager hangs.
	NoSystemd bool `json:"noSystemd,omitzero"`
	// Pods are admitted by OpenShift's security context constraints.
	SecurityContextConstraints bool `json:"securityContextConstraints,omitzero"`
	// The platform has its own NFD, so nfd.mode must be written, and labels
	// reach that NFD through files instead of NodeFeature objects.
	OwnNFD bool `json:"ownNFD,omitzero"`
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
	// The host runs every container with NVIDIA's runtime, so no RuntimeClass
	// is needed.
	DefaultRuntime bool `json:"defaultRuntime,omitzero"`
	// The platform labels NVIDIA nodes, so nfd.mode: none needs no detect.
	PlatformLabels bool `json:"platformLabels,omitzero"`
	// The root of a preinstalled driver for the DRA driver, which looks in
	// lib64 and bin. Default: /.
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

// DriverImage pairs a tag of NVIDIA's driver image with the nodes that it serves.
type DriverImage struct {
	// What follows the driver version in the image's tag, such as rhel9.
	Tag string `json:"tag"`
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
