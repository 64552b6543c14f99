package spec

// Runtime says where a Kubernetes distribution keeps its container runtime and its kubelet.
type Runtime struct {
	// What spec.runtime says to choose it. It may not be a built-in name.
	Name string `json:"name"`
	// The program that runs the containers.
	Engine string `json:"engine" enum:"containerd,crio"`
	// The configuration file that the runtime reads. Leave this and dropIn out
	// for a containerd that finds the toolkit by itself, as that of k3s does.
	Config string `json:"config,omitzero"`
	// The file that the toolkit adds to that configuration, in a directory
	// that is beside config.
	DropIn string `json:"dropIn,omitzero"`
	// The file beside config from which the distribution makes config at each
	// start, by filling in each ${NAME}. The toolkit edits this one instead.
	ConfigTemplate string `json:"configTemplate,omitzero"`
	// A new file, in a directory whose files the distribution adds to config
	// by itself. The toolkit imports dropIn there, and leaves config alone.
	ConfigInclude string `json:"configInclude,omitzero"`
	// containerd's socket. CRI-O takes none, as systemd restarts it.
	Socket string `json:"socket,omitzero"`
	// The host's program that has containerd's client as its command ctr.
	// Default: the client is a program of its own, beside containerd.
	CtrProgram string `json:"ctrProgram,omitzero"`
	// The kubelet's --root-dir. Default: /var/lib/kubelet.
	KubeletRoot string `json:"kubeletRoot,omitzero"`
	// Every container gets the host's Red Hat subscription.
	MountsSubscription bool `json:"mountsSubscription,omitzero"`
	// The distribution creates the RuntimeClass nvidia.
	OwnsRuntimeClass bool `json:"ownsRuntimeClass,omitzero"`
	// How check and init know its nodes: a regular expression for the whole of
	// their kubeletVersion.
	KubeletVersion string `json:"kubeletVersion,omitzero"`
	// Or by labels, of which a node must have all. "*" is any value.
	NodeLabels map[string]string `json:"nodeLabels,omitzero"`
}
