// Package spec declares what has been released. Add to it, and change nothing.
package spec

type AMD struct {
	Vendor
	ResourceNaming string
	Metrics        *Metrics
	Allocation     string
}

type Images struct {
	Registry    string
	PullSecrets []string
	Overrides   []ImageOverride
	Digests     map[string]string
}

type ImageOverride struct {
	Name    string
	NewName string
	NewTag  string
}

type Intel struct {
	Vendor
	Sharing    *IntelSharing
	Devices    *IntelDevices
	Metrics    *Metrics
	Allocation string
}

type IntelSharing struct {
	Replicas *int
	Policy   string
}

type IntelDevices struct {
	Allow []string
	Deny  []string
}

type Metrics struct {
	Enabled        *bool
	ServiceMonitor *ServiceMonitor
	Alerts         *Alerts
	Dashboard      *Dashboard
}

type Alerts struct {
	Labels map[string]string
}

type Dashboard struct {
	Labels map[string]string
}

type ServiceMonitor struct {
	Labels   map[string]string
	Interval string
}

type NVIDIAMetrics struct {
	Metrics
	Counters string
}

type NVIDIA struct {
	Vendor
	Driver     *Driver
	Toolkit    *Toolkit
	Update     *Update
	Allocation string
	Sharing    *Sharing
	MIG        *MIG
	Metrics    *NVIDIAMetrics
	DRA        *DRA
	Isolation  bool
}

type Mode string

const (
	Preinstalled Mode = "preinstalled"
	Container    Mode = "container"
)

type Driver struct {
	Mode          Mode
	Version       string
	Modules       string
	Parameters    map[string][]string
	Kernels       []string
	ToolkitImages map[string]string
	Build         *Build
	RDMA          bool
	HostMOFED     bool
	GDS           bool
	GDRCopy       bool
}

type Build struct {
	Proxy            *Proxy
	CAConfigMap      string
	RepoConfigMap    string
	HostSubscription *bool
}

type Proxy struct {
	HTTP    string
	HTTPS   string
	NoProxy string
}

type Toolkit struct {
	Mode Mode
}

type Update struct {
	Strategy       string
	Image          string
	MaxParallel    CountOrPercent
	WaitForJobs    *WaitForJobs
	EvictTimeout   Duration
	EvictEmptyDir  *bool
	EvictUnmanaged *bool
}

type CountOrPercent string

type Duration string

type WaitForJobs struct {
	Selector string
	Timeout  Duration
	Then     string
}

type Sharing struct {
	Strategy                   string
	Replicas                   *int
	Rename                     bool
	FailRequestsGreaterThanOne *bool
}

type MIG struct {
	Strategy string
	Layout   string
	Devices  []MIGDevices
	Layouts  []MIGLayout
}

type MIGLayout struct {
	Name      string
	DeviceIDs []string
	Devices   []MIGDevices
}

type MIGDevices struct {
	GPUs     []int
	Profiles map[string]int
}

type Patch struct {
	Patch    string
	Target   *Target
	Optional bool
}

type Target struct {
	Group              string
	Version            string
	Kind               string
	Name               string
	Namespace          string
	LabelSelector      string
	AnnotationSelector string
}

type Profile struct {
	Name                       string
	Extends                    string
	Description                string
	OS                         ProfileOS
	Runtimes                   []string
	AvoidNodes                 map[string][]string
	NoSystemd                  bool
	SecurityContextConstraints bool
	OwnNFD                     bool
	NVIDIA                     ProfileNVIDIA
	NodeLabels                 map[string]string
	SkipNodes                  map[string][]string
	CriticalPodQuota           bool
	OtherPlugins               []OtherPlugin
}

type ProfileOS struct {
	IDs            []string
	VersionPattern string
	VersionExample string
	Images         []OSImage
	Extensions     []OSExtension
}

type OSImage struct {
	Pattern   string
	ID        string
	VersionID string
	Build     string
}

type OSExtension struct {
	Name       string
	Vendor     string
	Key        string
	VersionIDs string
}

type ProfileNVIDIA struct {
	DriverModes        []Mode
	ToolkitModes       []Mode
	ModesReason        string
	SMIPaths           []string
	DefaultRuntime     bool
	PlatformLabels     bool
	DRADriverRoot      string
	DRAOSVersions      string
	DriverImages       []DriverImage
	DriverToolkit      string
	RepoDir            string
	CADir              string
	CACommand          string
	Subscription       []HostFile
	DriverRoot         string
	ToolkitDir         string
	RuntimeHandler     string
	DeviceListStrategy string
	DeviceIDStrategy   string
	PlatformPlugin     *PlatformPlugin
	NoMIGManager       string
	GPULabels          map[string]string
}

type DriverImage struct {
	Tag             string
	ID              string
	VersionID       string
	Major           string
	OSVersions      string
	Builds          string
	Kernels         string
	Architectures   []string
	GPUDirectTag    string
	Repository      string
	PrecompiledOnly bool
	Mounts          []HostFile
}

type HostFile struct {
	HostPath  string
	MountPath string
	Type      string
}

func JSONSchema() string

const (
	APIVersion = "gpuloom.dev/v1alpha1"
	Kind       = "GPUStack"
)

type GPUStack struct {
	APIVersion string
	Kind       string
	Metadata   Metadata
	Spec       Stack
}

type Metadata struct {
	Name        string
	Namespace   string
	Labels      map[string]string
	Annotations map[string]string
}

type Stack struct {
	Profile         string
	Release         string
	Runtime         string
	OSVersions      []string
	Namespace       string
	CreateNamespace *bool
	NodeSelector    map[string]string
	Tolerations     []Toleration
	NFD             NFD
	NVIDIA          *NVIDIA
	Intel           *Intel
	AMD             *AMD
	PoolLabel       string
	Pools           []Pool
	Images          Images
	Profiles        []Profile
	Patches         []Patch
	Runtimes        []Runtime
	Extends         []string
	Components      map[string]Component
	NetworkPolicy   NetworkPolicy
}

type Pool struct {
	Name       string
	Values     []string
	Merge      bool
	Release    string
	Profile    string
	Runtime    string
	OSVersions []string
	NVIDIA     *NVIDIA
	Intel      *Intel
	AMD        *AMD
}

type Toleration struct {
	Key               string
	Operator          string
	Value             string
	Effect            string
	TolerationSeconds *int64
}

type NFD struct {
	Mode NFDMode
}

type NFDMode string

const (
	NFDInstall  NFDMode = "install"
	NFDExisting NFDMode = "existing"
	NFDNone     NFDMode = "none"
)

type Vendor struct {
	Enabled *bool
	Detect  map[string]string
}

type DRA struct {
	ExtendedResource bool
	ComputeDomains   bool
}

type PlatformPlugin struct {
	When             map[string]string
	Unless           map[string]string
	TurnOff          string
	TurnOffVersions  string
	HasExporter      bool
	NoToolkit        bool
	NamesDeviceFiles bool
}

type OtherPlugin struct {
	Vendor string
	When   map[string]string
	Unless map[string]string
}

type Runtime struct {
	Name               string
	Engine             string
	Config             string
	DropIn             string
	ConfigTemplate     string
	ConfigInclude      string
	Socket             string
	CtrProgram         string
	KubeletRoot        string
	MountsSubscription bool
	OwnsRuntimeClass   bool
	KubeletVersion     string
	NodeLabels         map[string]string
}

const AllComponents = "all"

type Component struct {
	Resources         Resources
	Env               []EnvVar
	PriorityClassName *string
	Labels            map[string]string
	Annotations       map[string]string
}

type Resources struct {
	Requests Amounts
	Limits   Amounts
}

type Amounts struct {
	CPU              Quantity
	Memory           Quantity
	EphemeralStorage Quantity
}

type Quantity string

type EnvVar struct {
	Name      string
	Value     string
	ValueFrom *EnvSource
}

type EnvSource struct {
	FieldRef         *FieldRef
	ResourceFieldRef *ResourceFieldRef
	ConfigMapKeyRef  *KeyRef
	SecretKeyRef     *KeyRef
}

type FieldRef struct {
	APIVersion string
	FieldPath  string
}

type ResourceFieldRef struct {
	ContainerName string
	Resource      string
	Divisor       Quantity
}

type KeyRef struct {
	Name     string
	Key      string
	Optional bool
}

type NetworkPolicy struct {
	Enabled        *bool
	MetricsFrom    []string
	APIServerPorts []int
}
