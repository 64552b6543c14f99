package spec

// Runtime says where a Kubernetes distribution keeps its container runtime and its kubelet.
type Runtime struct {
	// What spec.runtime says to choose it.
	Name string `json:"name"`
	// The program that runs the containers.
	Engine string `json:"engine" enum:"containerd,crio"`
	// The configuration file that the toolkit edits. Leave this and dropIn out
	// for a runtime that finds the toolkit by itself, as k3s does.
	Config string `json:"config,omitzero"`
	// The file that the toolkit adds to that configuration.
	DropIn string `json:"dropIn,omitzero"`
	// The runtime's socket. CRI-O needs none, as systemd restarts it.
	Socket string `json:"socket,omitzero"`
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
