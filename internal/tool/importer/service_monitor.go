package importer

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/gpuloom/gpuloom/generator/spec"
	"github.com/gpuloom/gpuloom/internal/model"
	"github.com/gpuloom/gpuloom/internal/model/lists"
	"github.com/gpuloom/gpuloom/internal/model/names"
	"github.com/gpuloom/gpuloom/internal/plan"
)

// This file keeps an exporter scraped, and its series labelled as dashboards and alerts expect.

const (
	// These are the first versions of the exporter, and of the operator, whose series have the label hostname in place of Hostname.
	exporterWithHostname = "4.8.3"
	operatorWithHostname = "26.7.0"

	copyHostname = `{action: replace, sourceLabels: [hostname], regex: "(.+)", targetLabel: Hostname}`
)

func monitorKeys(k *keys, block string) {
	k.carried(block + ".relabelings|metricRelabelings|honorLabels")
	k.patched("the ServiceMonitor", block+".scrapeTimeout=10s")
}

// serviceMonitor carries one that is on.
func (im *importer) serviceMonitor(vendor *model.Vendor, block, labels *node) {
	monitor := func(s *spec.Stack) *spec.ServiceMonitor { return ensure(&metricsIn(s, vendor).ServiceMonitor) }
	if !im.carry(block, func(s *spec.Stack) { monitor(s) }) {
		return
	}
	// AMD's operator honours the labels by default, as gpuloom does.
	if honor := block.field("honorLabels"); !im.flag(honor, vendor == model.AMD && block.key == "serviceMonitor") {
		im.patchMonitor(vendor, honor, "- {op: replace, path: /spec/endpoints/0/honorLabels, value: false}\n")
		im.assume("The old ServiceMonitor had honorLabels off, and a patch keeps it so. Where a label of the exporter's clashes with one of Prometheus's, " +
			"it therefore still gets a prefix, as in exported_pod and exported_namespace. Remove that line of the patch if you turn on gpuloom's own alerts or dashboard.")
	}
	im.carryText(block.field("interval"), func(s *spec.Stack, interval string) { monitor(s).Interval = interval })
	if values := im.labels(labels); values != nil {
		im.carry(labels, func(s *spec.Stack) { monitor(s).Labels = values })
	}
	im.relabelings(vendor, block.field("relabelings"))
	// gpuloom's own ServiceMonitor lacks this second list.
	const start = "- {op: add, path: /spec/endpoints/0/metricRelabelings, value: [%s]}\n"
	if rules := block.field("metricRelabelings"); vendor == model.NVIDIA && im.hadOldHostname() {
		im.patchMonitor(vendor, block, fmt.Sprintf(start, copyHostname))
		im.assume("From version " + exporterWithHostname + ", the DCGM exporter writes the label `hostname` in place of `Hostname`. A patch gives each series both.")
	} else if len(rules.items) > 0 {
		im.patchMonitor(vendor, rules, fmt.Sprintf(start, ""))
	}
	im.relabelings(vendor, block.field("metricRelabelings"))
	// Rules may read the node's labels, which Prometheus has only with this.
	if node := block.at("attachMetadata.node"); vendor == model.AMD && im.flag(node, false) {
		im.patchMonitor(vendor, node, "- {op: add, path: /spec/attachMetadata, value: {node: true}}\n")
	}
}

// relabeling is one of Prometheus's rules.
type relabeling struct {
	SourceLabels []string `json:"sourceLabels,omitempty"`
	Separator    *string  `json:"separator,omitempty"`
	Regex        *string  `json:"regex,omitempty"`
	TargetLabel  *string  `json:"targetLabel,omitempty"`
	Replacement  *string  `json:"replacement,omitempty"`
	Action       *string  `json:"action,omitempty"`
}

// relabelings carries a list of rules as a patch, since dashboards and alerts rely on the labels that they make.
func (im *importer) relabelings(vendor *model.Vendor, key *node) {
	if key.shape != list || key.empty() {
		return
	}
	patch := ""
	for _, item := range key.items {
		rule := relabeling{SourceLabels: item.field("sourceLabels").itemValues()}
		item.field("sourceLabels").settled = true
		for name, field := range map[string]**string{
			"separator": &rule.Separator, "regex": &rule.Regex, "targetLabel": &rule.TargetLabel, "replacement": &rule.Replacement, "action": &rule.Action,
		} {
			if written := item.field(name); written.shape == scalar {
				*field, written.settled = &written.value, true
			}
		}
		text, err := json.Marshal(rule)
		// $1 and ${1} are Prometheus's own, and no placeholders.
		if err != nil || item.unsettled() || regexp.MustCompile(`\{\{|\$\{[^0-9]`).Match(text) {
			im.note(key, Lost, "A rule has a placeholder or a key that import does not know. Add the rules with a patch for the ServiceMonitor (`gpuloom explain docs/patches.md`).")
			return
		}
		patch += "- {op: add, path: /spec/endpoints/0/" + key.key + "/-, value: " + string(text) + "}\n"
	}
	im.patchMonitor(vendor, key, patch)
}

func (im *importer) patchMonitor(vendor *model.Vendor, key *node, patch string) {
	im.patchExporter("ServiceMonitor", vendor, key, patch)
}

func (im *importer) patchExporter(kind string, vendor *model.Vendor, key *node, patch string) {
	target := &spec.Target{Kind: kind, LabelSelector: names.ComponentLabel + "=" + vendor.Doing(model.ExportsMetrics).Name}
	im.carry(key, func(s *spec.Stack) {
		// One patch holds all the operations on an object.
		if i := slices.IndexFunc(s.Patches, func(p spec.Patch) bool { return *p.Target == *target }); i >= 0 {
			s.Patches[i].Patch += patch
		} else {
			s.Patches = append(s.Patches, spec.Patch{Target: target, Patch: patch})
		}
	})
}

// hadOldHostname reports whether the old DCGM exporter may have written the label Hostname.
func (im *importer) hadOldHostname() bool {
	return !slices.ContainsFunc(im.old, func(in install) bool {
		return in.chart.name == exporterChartName && in.isFrom(exporterWithHostname) && in.values.at("image.tag").empty() ||
			in.chart.vendor == model.NVIDIA && in.chart.role == operatorRole && (in.isFrom(operatorWithHostname) || in.isGPUCluster()) && in.values.at("dcgmExporter.version").empty()
	})
}

// unmonitored lists the vendors whose exporter the spec runs with no ServiceMonitor.
func (im *importer) unmonitored() []*model.Vendor {
	return lists.Where(model.Vendors, func(vendor *model.Vendor) bool {
		offer := im.plan.Pools[0].Offer(vendor)
		return offer != nil && offer.Metrics != nil && offer.Metrics.ServiceMonitor == nil
	})
}

// exporterWords are those by which people name each vendor's exporter.
var exporterWords = map[*model.Vendor]string{model.NVIDIA: "dcgm", model.Intel: "xpum", model.AMD: "amd"}

// adoptMonitors carries the ServiceMonitors and PodMonitors that people write for an exporter themselves.
func (im *importer) adoptMonitors() {
	for _, object := range im.monitors {
		s := object.field("spec")
		selected := object.key + strings.Join(lists.Map(s.at("selector.matchLabels").children(), func(label *node) string { return " " + label.value }), "")
		vendor := lists.First(im.unmonitored(), func(vendor *model.Vendor) bool { return strings.Contains(selected, exporterWords[vendor]) })
		endpoints := slices.Concat(s.field("endpoints").items, s.field("podMetricsEndpoints").items)
		if vendor == nil || len(endpoints) != 1 {
			im.note(object, Unknown, "Import did not carry it over. If it scrapes a pod of the old stack, it will find nothing after the move.")
			continue
		}
		im.ownMonitor(vendor, endpoints[0], object.at("metadata.labels"))
		im.note(object, Needless, "The spec has a ServiceMonitor in its place, so remove this one with the old stack.")
	}
}

// ownMonitor carries an endpoint that the user wrote.
func (im *importer) ownMonitor(vendor *model.Vendor, endpoint, labels *node) {
	// These say what the object is part of, and gpuloom sets them itself.
	labels.keys = lists.Where(labels.keys, func(key string) bool { return key != names.AppLabel && !strings.HasPrefix(key, "app.kubernetes.io/") })
	im.serviceMonitor(vendor, endpoint, labels)
	im.reportOthers(endpoint, "port targetPort portNumber path scheme scrapeTimeout honorLabels")
}

// explainScraping says where each exporter has gone, since whatever scrapes it may look for the old one.
func (im *importer) explainScraping() {
	for _, vendor := range im.plan.Vendors() {
		if offer := im.plan.Pools[0].Offer(vendor); offer == nil || offer.Metrics == nil {
			continue
		}
		name := vendor.Doing(model.ExportsMetrics).Name
		if !slices.Contains(im.unmonitored(), vendor) {
			im.assume(vendor.Title + "'s exporter and its ServiceMonitor move to the namespace " + plan.DefaultNamespace + ", and its series have the job " + name +
				". Make sure that Prometheus watches that namespace, and change any query that names the old job or namespace.")
			continue
		}
		rename := ""
		if vendor == model.NVIDIA && im.hadOldHostname() {
			rename = " From version " + exporterWithHostname + ", the exporter writes the label `hostname` in place of `Hostname`."
		}
		im.caution("The spec has no ServiceMonitor for %s's exporter, which moves to the namespace %s. Its Service is %s, its port is called metrics, and its pods have the label %s=%[3]s. "+
			"Point whatever scrapes the old exporter there, or write %[5]s.metrics.serviceMonitor.%s", vendor.Title, plan.DefaultNamespace, name, names.ComponentLabel, vendor.Name, rename)
	}
}

// keepScrapeAnnotation is for the GPU Operator, whose exporter's Service some Prometheus servers find by an annotation.
func (im *importer) keepScrapeAnnotation(from *node) {
	if slices.Contains(im.unmonitored(), model.NVIDIA) {
		im.patchExporter("Service", model.NVIDIA, from, `- {op: add, path: /metadata/annotations, value: {prometheus.io/scrape: "true"}}`+"\n")
	}
}
