package importer

import (
	"cmp"
	"slices"
	"strings"

	"github.com/gpuloom/gpuloom/internal/model/lists"
)

// This file reads the two ways in which people write a plugin's pod themselves.

// daemonSet stands for the release of a plain DaemonSet, whose values are its spec.
var daemonSet = &chart{name: "DaemonSet"}

func (im *importer) daemonSet(r *release, values *node) []install {
	template := values.field("template")
	s := template.field("spec")
	p := &pod{options: []*node{s}, annotations: template.at("metadata.annotations"), blocks: []*node{values, template, template.field("metadata"), s}}
	// Kubernetes has ignored this annotation since 1.16.
	p.annotations.field("scheduler.alpha.kubernetes.io/critical-pod").settled = true
	for _, c := range s.field("containers").items {
		if c.shape == mapping {
			p.addContainer(c, c.field("image").value, r.from.key)
		}
	}
	for _, volume := range s.field("volumes").items {
		im.addVolume(p, volume, volume.at("hostPath.path"), volume.at("configMap.name"))
	}
	return im.podInstall(r, r.from, p)
}

// appTemplate reads the values of bjw-s's app-template chart, which describe any pod.
func (im *importer) appTemplate(r *release, values *node) (installs []install) {
	defaults, controllers := values.field("defaultPodOptions"), values.field("controllers").children()
	add := func(from *node, p *pod, containers ...*node) {
		for _, c := range containers {
			image := c.at("image.repository").value
			if tag := c.at("image.tag").value; image != "" && tag != "" {
				image += ":" + tag
			}
			if c.shape == mapping && !c.field("enabled").isFalse() {
				p.addContainer(c, image, from.key)
			}
		}
		for _, volume := range values.field("persistence").children() {
			if own := values.field("configMaps").field(cmp.Or(volume.field("identifier").value, volume.key)); own.shape == mapping {
				volume.settled = true
			} else {
				im.addVolume(p, volume, volume.field("hostPath"), volume.field("name"))
			}
		}
		for _, own := range values.field("configMaps").children() {
			p.inline = append(p.inline, own.field("data"))
		}
		installs = append(installs, im.podInstall(r, from, p)...)
	}
	// Up to version 1, the chart had one pod, with its keys at the top level.
	if len(controllers) == 0 {
		add(r.from, &pod{options: []*node{values}, annotations: values.field("podAnnotations")}, values)
		return installs
	}
	for _, controller := range controllers {
		if controller.field("enabled").isFalse() {
			im.note(controller, NoEffect, "This controller is switched off.")
			continue
		}
		p := &pod{options: []*node{controller.field("pod"), defaults}, blocks: []*node{controller, controller.field("pod")}}
		p.annotations = p.option("annotations")
		// These are the workload's own annotations, which are for tools such as Reloader.
		if annotations := controller.field("annotations"); !annotations.empty() {
			im.note(annotations, Needless, "gpuloom restarts a pod itself when its settings change. For other annotations on a DaemonSet, add a patch.")
		}
		add(&node{origin: controller.origin, key: strings.TrimPrefix(r.from.path()+"."+controller.key, ".")}, p, controller.field("containers").children()...)
	}
	if len(installs) > 0 {
		im.later = append(im.later, func() {
			im.templateMonitors(values.field("serviceMonitor"), installs)
			im.reportRest(defaults, podKeys())
			im.reportRest(values, podKeys())
		})
	}
	return installs
}

// templateMonitors carries the one ServiceMonitor of an app-template release that runs an exporter.
func (im *importer) templateMonitors(block *node, installs []install) {
	monitors := lists.Where(block.children(), func(monitor *node) bool { return !monitor.field("enabled").isFalse() })
	vendor := installs[0].chart.vendor
	if len(monitors) == 1 && len(monitors[0].field("endpoints").items) == 1 && slices.Contains(im.unmonitored(), vendor) {
		im.ownMonitor(vendor, monitors[0].field("endpoints").items[0], monitors[0].field("labels"))
		im.reportOthers(monitors[0], "enabled serviceName service endpoints labels")
		block.settled = true
	}
}

// goesWithAPlugin reports whether Helm rendered a DaemonSet in the same release as one that runs a vendor's program.
func (im *importer) goesWithAPlugin(key string) bool {
	releaseOf := func(object *node) string {
		return object.at("metadata.labels").field("app.kubernetes.io/instance").value
	}
	object := im.byName[key]
	return object != nil && releaseOf(object) != "" && slices.ContainsFunc(im.releases, func(other *node) bool {
		return releaseOf(other) == releaseOf(object) && slices.ContainsFunc(other.at("spec.template.spec.containers").items, func(c *node) bool {
			program := programOf(c.field("image").value, other.key)
			return program != nil && program.Vendor != nil
		})
	})
}
