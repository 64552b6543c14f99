package importer

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/gpuloom/gpuloom/internal/input/imageref"
	"github.com/gpuloom/gpuloom/internal/model"
	"github.com/gpuloom/gpuloom/internal/model/lists"
)

// pod is a pod that the user wrote, as a DaemonSet or in app-template's values.
type pod struct {
	// options hold the pod's fields. The first that has a key counts.
	options []*node
	// annotations are the pod's own.
	annotations *node
	containers  []*container
	// configMaps are the names of those that it mounts, and inline the entries of those that its chart makes.
	configMaps, inline []*node
	// asksHealth means that it mounts the socket on which AMD's exporter tells which GPUs are faulty.
	asksHealth bool
	// blocks are the mappings whose other keys are to be reported.
	blocks []*node
}

// container runs one program. That is nil if it is none of a GPU stack's.
type container struct {
	*node
	program *model.Component
	image   string
	// flags has the command line, by the flags' names. env is a list of variables.
	flags, env *node
	// carried means that a patch adds the container, which runs none of gpuloom's programs.
	carried bool
}

func (p *pod) option(key string) *node {
	fields := lists.Map(p.options, func(block *node) *node { return block.field(key) })
	return cmp.Or(lists.First(fields, func(field *node) bool { return field.shape != absent }), fields[0])
}

// programOf tells a program by its image. Where one image has several, or tells nothing, the hints are the container's command and names.
func programOf(image, hints string) *model.Component {
	name := path.Base(imageref.Parse(image).Path)
	if image == "" || placeholder().MatchString(name) {
		name = hints
	}
	named := func(parts ...string) bool {
		return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(name, part) })
	}
	all := strings.ToLower(strings.ReplaceAll(image+" "+hints, "amd64", ""))
	switch {
	case named("dcgm-exporter"):
		return model.NVIDIAExporter
	case named("device-metrics-exporter"):
		return model.AMDExporter
	case named("xpumd"):
		return model.IntelExporter
	case named("node-feature-discovery"):
		return model.NFDWorker
	case named("intel-gpu-plugin"):
		return model.IntelPlugin
	case named("intel-gpu-resource-driver"):
		return model.IntelDRA
	case named("k8s-gpu-dra-driver"):
		return model.AMDDRA
	case named("dra-driver-gpu", "dra-driver-nvidia-gpu") && !strings.Contains(hints, "compute-domain"):
		return model.NVIDIADRA
	case !named("k8s-device-plugin", "nvidia-device-plugin", "amd-device-plugin", "amdgpu-device-plugin", "gpu-feature-discovery"):
		return nil
	case strings.Contains(all, "labeller"):
		return model.AMDLabeller
	case strings.Contains(all, "rocm") || strings.Contains(all, "amd") && !strings.Contains(all, "nvidia"):
		return model.AMDPlugin
	case strings.Contains(all, "gpu-feature-discovery"):
		return model.NVIDIAGFD
	case strings.Contains(all, "mps-control-daemon"):
		return model.NVIDIAMPS
	case strings.Contains(all, "nvidia"):
		return model.NVIDIAPlugin
	}
	return nil
}

// addContainer reads a container's command line and variables into one form, whichever way they were written.
func (p *pod) addContainer(n *node, image, podName string) {
	c := &container{node: n, image: image, flags: newMapping(n.field("args").origin), env: n.field("env")}
	var words []*node
	for _, key := range []string{"command", "args"} {
		if words = append(words, n.field(key).items...); n.field(key).shape == scalar {
			words = append(words, n.field(key))
		}
	}
	hints := podName + " " + n.field("name").value + " " + strings.Join(n.field("command").itemValues(), " ")
	c.program, c.flags.parent, c.flags.key = programOf(image, hints), n, "args"
	for i := 0; i < len(words); i++ {
		word := words[i]
		if !strings.HasPrefix(word.value, "-") {
			// The first word of a command is the program. Any other is left to be reported.
			word.settled = i == 0 && !n.field("command").empty() && !strings.Contains(word.value, " ")
			continue
		}
		name, value, joined := strings.Cut(strings.TrimLeft(word.value, "-"), "=")
		if !joined {
			name, value, joined = strings.Cut(name, " ")
		}
		if word.settled = true; !joined && i+1 < len(words) && !strings.HasPrefix(words[i+1].value, "-") {
			i++
			value, words[i].settled = words[i].value, true
		}
		c.flags.put(name, &node{shape: scalar, value: cmp.Or(value, "true"), origin: word.origin})
	}
	if c.env.shape != list {
		written := c.env
		c.env = &node{shape: list, origin: written.origin}
		for _, variable := range written.children() {
			c.addVariable(variable.key, variable)
		}
		if written.shape != scalar {
			n.put("env", c.env)
		}
	}
	p.containers = append(p.containers, c)
}

// addVariable takes a value, or a mapping that says where the value comes from.
func (c *container) addVariable(name string, value *node) {
	entry := newMapping(value.origin)
	entry.put("name", &node{shape: scalar, value: name, origin: value.origin})
	switch {
	case value.shape != mapping:
		entry.put("value", value)
	case value.fields["valueFrom"] != nil || value.fields["value"] != nil:
		for _, child := range value.children() {
			entry.put(child.key, child)
		}
	default:
		entry.put("valueFrom", value)
	}
	c.env.append(entry)
}

// podInstall makes an install of a pod that runs a program of a GPU stack. For any other pod it returns nothing.
func (im *importer) podInstall(r *release, from *node, p *pod) []install {
	known := lists.Where(p.containers, func(c *container) bool { return c.program != nil })
	if slices.ContainsFunc(p.containers, func(c *container) bool { return strings.Contains(c.image, "generic-device-plugin") }) {
		im.note(from, Kept, "The generic device plugin offers any device under a name of your choice. gpuloom runs only the vendors' own plugins, "+
			"whose resources have other names, so a spec cannot take its place.")
		return nil
	}
	if len(known) == 0 {
		im.note(from, Unknown, "It runs no device plugin, DRA driver or exporter that import knows, so the spec does not replace it. "+
			"Keep it if it installs a driver or prepares the hosts, since the new pods may rely on that too.")
		return nil
	}
	lead := cmp.Or(lists.First(known, func(c *container) bool { return slices.Contains(model.PluginJobs, c.program.Job) }), known[0]).program
	if lead == model.NFDWorker && im.goesWithAPlugin(r.from.key) {
		im.nfd.bundled = true
		im.note(from, Needless, "This Node Feature Discovery (NFD) is part of the same Helm release as a GPU pod, and goes with it. So the spec installs its own.")
		return nil
	}
	if lead == model.NFDWorker {
		im.readNFD(from, &node{}, false)
		return nil
	}
	c := &chart{name: lead.Name, vendor: lead.Vendor, role: companionRole, handsOut: always(0), installsNFD: noNFD,
		needsNFD: func(*node) bool {
			return slices.ContainsFunc(known, func(c *container) bool { return c.program == model.NVIDIAGFD })
		},
		convert: func(im *importer, _ *node) { im.convertPod(p) },
		pods:    func(im *importer, _ *node) { im.finishPod(p) },
	}
	if slices.Contains(model.PluginJobs, lead.Job) {
		c.role, c.handsOut = map[model.Job]role{model.OffersResources: pluginRole, model.OffersClaims: draRole}[lead.Job], always(lead.Job)
		c.places = func(im *importer, _ install) placed {
			return im.placedBy(lead.Vendor, p.option("nodeSelector"), p.option("affinity"))
		}
	}
	return []install{{chart: c, values: newMapping(from.origin), from: from, unlisted: r.unlisted}}
}

// usualHostPaths are those that gpuloom's own pods mount where they need them.
var usualHostPaths = strings.Fields(`/var/lib/kubelet/device-plugins /var/lib/kubelet/pod-resources /var/lib/kubelet/plugins /var/lib/kubelet/plugins_registry
	/sys /sys/class/drm /dev /dev/dri /dev/kfd /run/cdi /run/nvidia/mps /run/nvidia/mps/shm /etc/kubernetes/node-feature-discovery/features.d`)

// addVolume takes a volume, with its keys for a host's path and for a ConfigMap's name.
func (im *importer) addVolume(p *pod, volume, hostPath, configMap *node) {
	switch {
	case !configMap.empty():
		p.configMaps = append(p.configMaps, configMap)
	case cleanPath(hostPath.value) == amdHealthSocket:
		p.asksHealth = true
	case slices.Contains(usualHostPaths, cleanPath(hostPath.value)), volume.field("emptyDir").written(), volume.field("type").value == "emptyDir":
	default:
		return
	}
	volume.settled = true
}

// podKeys serves every level of a DaemonSet and of app-template's values, whose names do not clash.
var podKeys = sync.OnceValue(func() *keys {
	k := &keys{}
	k.elsewhere("template spec metadata containers controllers pod defaultPodOptions name type")
	k.carried("image resources env priorityClassName imagePullSecrets annotations podAnnotations")
	k.add(Unknown, "Import reads only the flags of a command line, and this has other words too.", "command args")
	k.add(Needless, everyTaint, "tolerations")
	k.add(Needless, followsPlugin, "nodeSelector")
	k.add(Lost, restOfAffinity, "affinity")
	k.add(Needless, "gpuloom's pods have their own names, labels, accounts, privileges, probes and way of updating.",
		`selector labels podLabels global controller securityContext podSecurityContext serviceAccount serviceAccountName automountServiceAccountToken rbac
		updateStrategy strategy rollingUpdate revisionHistoryLimit minReadySeconds replicas probes livenessProbe readinessProbe startupProbe ports service
		volumeMounts workingDir terminationGracePeriodSeconds terminationMessagePath terminationMessagePolicy creationTimestamp shareProcessNamespace
		enableServiceLinks nameOverride fullnameOverride imagePullPolicy=IfNotPresent restartPolicy=Always dnsPolicy=ClusterFirst
		schedulerName=default-scheduler enabled=true runtimeClassName=nvidia hostNetwork|hostPID|hostIPC=false`)
	k.add(Lost, "gpuloom's pods do not have this. If you still need it, add it with a patch (`gpuloom explain docs/patches.md`).",
		"volumes persistence initContainers envFrom lifecycle configMaps secrets")
	k.add(Lost, "To have Prometheus scrape an exporter, write serviceMonitor under the vendor's metrics.", "serviceMonitor")
	k.add(Lost, "The spec cannot name a node. Write its label kubernetes.io/hostname as nodeSelector.", "nodeName")
	return k
})
