package importer

import (
	"cmp"
	"encoding/base64"
	"regexp"
	"slices"
	"strings"

	"github.com/gpuloom/gpuloom/internal/input/decode"
	"github.com/gpuloom/gpuloom/internal/input/problem"
	"github.com/gpuloom/gpuloom/internal/model/lists"
	"github.com/gpuloom/gpuloom/internal/model/names"
)

// secretData is the key that a Secret's decoded entries are filed under.
const secretData = "data (decoded)"

// inputs are the documents of all the files, sorted by kind. The root node of a Kubernetes object has the key KIND/NAME.
type inputs struct {
	// releases name a chart and its values, or are an operator's custom resource.
	releases []*node
	// plain are values files.
	plain []*node
	// stores are the ConfigMaps, Secrets and HelmChartConfigs that a release may refer to.
	stores  []*node
	byName  map[string]*node
	sources []*source
	// objects are all the Kubernetes objects, for patches to find.
	objects []*node
	// kustomizations are also among releases, and generated, which they make, among stores.
	kustomizations, generated []*node
	// outerPatches are the blocks in which Flux's Kustomizations and Argo CD's Applications list their patches.
	outerPatches []*node
	chartFiles   []*node
	// drivers are the NVIDIADriver objects.
	drivers []*node
	// monitors are the ServiceMonitors and PodMonitors.
	monitors []*node
	// bareConfigs are files of NVIDIA's device plugin that are in no ConfigMap.
	bareConfigs []*node
	// dependencies are the GPU charts in umbrella charts, by the key of their values.
	dependencies map[string]dependency
	// copies are the GPU charts that the user has copied, by their directory.
	copies map[string]*chart
	// hasHelmChart means that a release is for the Helm controller of k3s and RKE2.
	hasHelmChart bool
	// policyDeleters are the kustomizations that delete the ClusterPolicy of the GPU Operator's chart.
	policyDeleters []*node
	// setAside are the faults of the files that were left out. They are an error only if no other file has a GPU stack.
	setAside problem.List
}

// source is a parsed file.
type source struct {
	File
	text      string
	documents []*node
	// fault is why it is not YAML, if it is not.
	fault *problem.Problem
	// taken means that a kustomization uses it as a patch, or as the content of a ConfigMap.
	taken bool
}

func (im *importer) sourceAt(name string) *source {
	return lists.First(im.sources, func(s *source) bool { return im.spend(1) && cleanName(s.Name) == name })
}

func groupOf(object *node) string {
	group, _, _ := strings.Cut(object.field("apiVersion").value, "/")
	return group
}

func kindOf(object *node) string { return object.field("kind").value }

func (im *importer) parse(file File) *source {
	// Without -o yaml, helm get values starts with this line. Turning it into a comment keeps the line numbers right.
	data := regexp.MustCompile(`(?m)^USER-SUPPLIED VALUES:`).ReplaceAll(decode.Plain(file.Data), []byte("#"))
	s := &source{File: file, text: string(data)}
	documents, err := decode.Documents(file.Name, data)
	if err != nil {
		s.fault = &problem.From(err)[0]
		// An unquoted password that starts with * reads as an alias. The parser's message would repeat it, so it is cut out.
		s.fault.Message = regexp.MustCompile(`anchor '.*'`).ReplaceAllString(s.fault.Message, "anchor")
		if cure := howToRender(file); cure != "" && strings.HasPrefix(s.fault.Message, "not valid YAML") {
			// The parser's own advice is for a slip in plain YAML.
			cause, _, _ := strings.Cut(s.fault.Message, "; ")
			s.fault.Message = cause + "; " + cure
		}
	}
	for _, document := range documents {
		if im.spend(documentCost) {
			s.documents = append(s.documents, im.newTree(document, func(line int) origin { return origin{file.Name, line} }))
		}
	}
	return s
}

func (im *importer) read(files []File) error {
	im.byName = map[string]*node{}
	im.findAssigned(files)
	if im.sources = lists.Map(files, im.parse); im.exhausted() {
		return errTooMuch
	}
	// Kustomizations come first, since they say what the other files are for.
	for _, s := range im.sources {
		for _, root := range lists.Where(s.documents, isKustomization) {
			im.addKustomization(root)
		}
	}
	var problems problem.List
	// The spec would be wrong without a file that is about GPUs, so only other files may be left out.
	refuse := func(s *source, fault problem.Problem) {
		if regexp.MustCompile(`(?i)gpu|nvidia|intel|amd|rocm|driver|plugin|sharing`).MatchString(s.Name + s.text) {
			problems = append(problems, fault)
		} else {
			im.leaveOut(fault)
		}
	}
	for _, s := range lists.Where(im.sources, func(s *source) bool { return !s.taken }) {
		if stray := (&node{origin: origin{s.Name, 1}, key: "(file)"}); s.fault != nil && im.unmentioned(s) {
			im.note(stray, Unknown, "It is not valid YAML, and the kustomization beside it does not name it, so it was not imported.")
		} else if s.fault != nil && howToRender(s.File) != "" {
			refuse(s, *s.fault)
		} else if s.fault != nil {
			problems = append(problems, *s.fault)
		} else if len(s.documents) == 0 && im.Chart != "" {
			im.plain = append(im.plain, newMapping(origin{s.Name, 1}))
		}
		for _, root := range s.documents {
			if root.shape == list && im.addTasks(root) {
				continue
			}
			if root.shape != mapping {
				refuse(s, problem.Problem{File: s.Name, Line: root.line, Message: "not a YAML mapping; " + cmp.Or(howToRender(s.File),
					"give Helm values, as `helm get values RELEASE -o yaml` prints them, or a Kubernetes object")})
			} else if !isKustomization(root) {
				im.addDocument(root)
			}
		}
	}
	for _, k := range slices.Concat(im.kustomizations, im.outerPatches) {
		im.applyPatches(k)
	}
	for _, file := range im.chartFiles {
		im.readChartFile(file)
	}
	return problems.Err()
}

// leaveOut lets the import go on without a file that it does not understand.
func (im *importer) leaveOut(fault problem.Problem) {
	im.setAside = append(im.setAside, fault)
	im.note(&node{origin: origin{fault.File, fault.Line}, key: "(file)"}, Unknown, "It was not imported, for this reason: %s.", strings.TrimSuffix(fault.Message, "."))
	im.caution("Import did not understand some of the files, and went on without them. If one holds GPU settings, the spec lacks those; see \"%s\" below.", Unknown)
}

func (im *importer) addDocument(root *node) {
	kind := kindOf(root)
	if kind == "" {
		im.addPlainValues(root)
		return
	}
	if items := root.field("items"); strings.HasSuffix(kind, "List") {
		for _, item := range items.items {
			if item.shape == mapping && im.spend(documentCost) {
				im.addDocument(item.detach())
			}
		}
		return
	}
	root.key = strings.TrimSuffix(kind+"/"+root.at("metadata.name").value, "/")
	if first := im.byName[root.key]; first != nil && groupOf(first) == groupOf(root) && kind != "OCIRepository" {
		// A second object of the same kind and name is taken for an overlay's patch.
		im.reportRepeats(root)
		im.overlay(first, root)
		return
	}
	im.objects = append(im.objects, root)
	switch kind + "." + groupOf(root) {
	case "ConfigMap.v1", "Secret.v1", "HelmChartConfig.helm.cattle.io":
		im.addStore(root)
	case "OCIRepository.source.toolkit.fluxcd.io", "HelmChart.source.toolkit.fluxcd.io":
		im.byName[root.key] = root
	case "HelmRelease.helm.toolkit.fluxcd.io", "Application.argoproj.io", "ApplicationSet.argoproj.io", "HelmChart.helm.cattle.io",
		"ClusterPolicy.nvidia.com", "GPUCluster.nvidia.com", "GpuDevicePlugin.deviceplugin.intel.com", "DeviceConfig.amd.com",
		"DaemonSet.apps", "DaemonSet.extensions", "HelmChartProxy.addons.cluster.x-k8s.io", "Release.helm.crossplane.io", "Release.helm.m.crossplane.io",
		"ClusterProfile.config.projectsveltos.io", "Profile.config.projectsveltos.io":
		im.releases, im.byName[root.key] = append(im.releases, root), root
		for _, source := range applicationSources(root) {
			im.addDirectory(source)
		}
	case "NVIDIADriver.nvidia.com":
		im.drivers, im.byName[root.key] = append(im.drivers, root), root
	case "Kustomization.kustomize.toolkit.fluxcd.io":
		im.outerPatches = append(im.outerPatches, root.field("spec"))
	case "Namespace.v1", "HelmRepository.source.toolkit.fluxcd.io", "GitRepository.source.toolkit.fluxcd.io":
	case "NodeFeatureRule.nfd.k8s-sigs.io", "NodeFeatureRule.nfd.openshift.io":
		im.nfd.shown = true
		im.nfd.addRules(root.at("spec.rules"))
		im.note(root, Kept, "A NodeFeatureRule labels nodes, and the spec or your workloads may select on those labels.")
	case "ServiceMonitor.monitoring.coreos.com", "PodMonitor.monitoring.coreos.com":
		im.monitors = append(im.monitors, root)
	case "Subscription.operators.coreos.com", "OperatorGroup.operators.coreos.com":
		if strings.Contains(root.key, "nfd") {
			im.note(root, Kept, nfdStays)
		} else {
			im.note(root, Needless, "It installs an operator. If that is a GPU operator, remove it with the old stack, and its ClusterServiceVersion too.")
		}
	case "NodeFeatureDiscovery.nfd.openshift.io":
		im.readNFD(root, root.at("spec.workerConfig.configData"), true)
	case "ServiceAccount.v1", "Role.rbac.authorization.k8s.io", "RoleBinding.rbac.authorization.k8s.io", "ClusterRole.rbac.authorization.k8s.io",
		"ClusterRoleBinding.rbac.authorization.k8s.io":
		im.note(root, Needless, "gpuloom's pods have their own accounts and permissions. Keep this only if another pod uses it.")
	case "RuntimeClass.node.k8s.io":
		if root.at("metadata.name").value == names.RuntimeClass && root.field("handler").value == names.RuntimeClass && root.field("scheduling").empty() {
			im.note(root, Needless, "The stack includes this RuntimeClass wherever its own pods need it. Keep yours only if `gpuloom render` prints none.")
		} else {
			im.note(root, Lost, "The spec does not make this RuntimeClass. Keep it if your workloads name it.")
		}
	default:
		im.note(root, Unknown, "Import does not read this kind of object from this API group, so the spec has nothing of it. Keep it unless it serves only the old stack.")
	}
}

func (im *importer) addStore(object *node) {
	if first := im.byName[object.key]; first != nil {
		im.overlay(first, object)
		return
	}
	im.stores, im.byName[object.key] = append(im.stores, object), object
}

// addPlainValues takes a document that is no Kubernetes object.
func (im *importer) addPlainValues(root *node) {
	switch {
	case isChartFile(root):
		im.chartFiles = append(im.chartFiles, root)
	case isHelmfile(root), isFleetFile(root):
		im.releases = append(im.releases, root)
	case root.field("version").value == "v1" && root.field("config").empty():
		root.key = "(document)"
		im.bareConfigs = append(im.bareConfigs, root)
	default:
		im.plain = append(im.plain, root)
	}
}

// store returns the entries of a ConfigMap or Secret, or nil if it is not among the files.
func (im *importer) store(kind, name string) *node {
	object := im.byName[kind+"/"+name]
	if object == nil {
		return nil
	}
	object.settled = true
	if !im.spend(documentCost) {
		return nil
	}
	if kind != "Secret" {
		return object.field("data")
	}
	entries := newMapping(object.origin)
	entries.parent, entries.key = object, secretData
	for _, entry := range object.field("data").children() {
		decoded := &node{shape: scalar, origin: entry.origin, value: "ENC[]"}
		if text, err := base64.StdEncoding.DecodeString(entry.value); err == nil {
			decoded.value = string(text)
		}
		entries.put(entry.key, decoded)
	}
	for _, entry := range object.field("stringData").children() {
		entries.put(entry.key, entry)
	}
	return entries
}

// configMap returns the entries of the ConfigMap that a block names. If that is not among the files, it reports the loss and returns nil.
func (im *importer) configMap(block *node, loss string) *node {
	name, found := im.text(block.field("name"))
	if !found {
		return nil
	}
	entries := im.store("ConfigMap", name)
	if entries == nil && loss == sharingLost {
		entries = im.fromBareConfigs(name, block.field("default"))
	}
	if entries == nil {
		im.note(block, Lost, "Its ConfigMap is not among the files, so %s. Save it with `kubectl get configmap NAME -o yaml`, "+
			"and import again with that file too.", loss)
		if loss == sharingLost {
			im.caution(sharingUnread)
		}
	}
	return entries
}

func (im *importer) reportUnused() {
	im.reportStores()
	im.reportBareConfigs()
	for _, object := range lists.Where(im.drivers, func(object *node) bool { return !object.settled }) {
		im.note(object, Lost, "The operator's settings do not turn on NVIDIADriver objects, so it was not imported. "+driverPool)
	}
}
