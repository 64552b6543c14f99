package importer

import (
	"regexp"
	"slices"
	"sync"

	"github.com/gpuloom/gpuloom/generator/spec"
	"github.com/gpuloom/gpuloom/internal/model"
	"github.com/gpuloom/gpuloom/internal/plan"
)

const exporterChartName = "dcgm-exporter"

// exporterChart is the DCGM exporter's own chart, which people run beside the plugin's.
func exporterChart() *chart {
	return &chart{
		name: exporterChartName, vendor: model.NVIDIA, role: companionRole, handsOut: always(0), installsNFD: noNFD,
		keys: sync.OnceValue(exporterKeys), convert: (*importer).exporter,
		pods: func(im *importer, values *node) {
			e := im.entriesOf(model.NVIDIAExporter)
			e.resources(values.field("resources"))
			e.env(values.field("extraEnv"))
			e.labels(values.field("podLabels"))
			e.pod(values)
			e.podDetails(values.field("kubernetes"))
		},
	}
}

// exporterKeys are those of dcgm-exporter 4.8.
func exporterKeys() *keys {
	k := &keys{}
	k.carried(`image.repository|tag imagePullSecrets resources extraEnv podLabels podAnnotations priorityClassName customMetrics kubeletPath
		kubernetes.enablePodLabels|enablePodUID=false serviceMonitor.enabled|interval|additionalLabels`)
	monitorKeys(k, "serviceMonitor")
	k.patched(model.NVIDIAExporter.Name, `extraHostVolumes extraConfigMapVolumes extraVolumeMounts tlsServerConfig basicAuth debugDump image.pullPolicy=IfNotPresent
		kubernetes.podLabelAllowlistRegex hostNetwork=false service.type=ClusterIP service.port=9400 service.address=:9400 service.enable=true
		service.clusterIP|annotations service.internalTrafficPolicy=Cluster`)
	k.add(Lost, "The exporter runs with gpuloom's own flags. For another list of metrics, write it as nvidia.metrics.counters.", "arguments")
	k.add(Needless, followsPlugin, "nodeSelector affinity")
	k.add(Needless, everyTaint, "tolerations")
	k.add(Needless, ownNames, "nameOverride|fullnameOverride|namespaceOverride")
	k.add(Needless, "gpuloom gives the exporter the account, privileges, probes and runtime class that it needs.", `serviceAccount securityContext podSecurityContext
		rollingUpdate livenessProbe readinessProbe kubernetesDRA kubernetes.rbac hostPID=false runtimeClassName=nvidia serviceMonitor.apiVersion`)
	return k
}

func (im *importer) exporter(values *node) {
	im.carry(im.installOf(values).from, func(s *spec.Stack) { metricsIn(s, model.NVIDIA).Enabled = new(true) })
	im.carryRepository(values.at("image.repository"), im.release.Images.NVIDIADCGMExporter)
	im.carryTag(values.at("image.tag"), im.release.Images.NVIDIADCGMExporter)
	im.carryPullSecrets(values.field("imagePullSecrets"))
	im.carryCounters(values.field("customMetrics"))
	im.kubeletRoot(values.field("kubeletPath"), "pod-resources")
	if arguments := values.field("arguments"); slices.Equal(arguments.itemValues(), []string{"-f", usualCounters}) {
		arguments.settled = true
	}
	if monitor := values.field("serviceMonitor"); im.flag(monitor.field("enabled"), true) {
		im.serviceMonitor(model.NVIDIA, monitor, monitor.field("additionalLabels"))
	} else {
		off(monitor, "The old stack has its ServiceMonitor turned off, so nothing read this key.")
	}
}

const usualCounters = "/etc/dcgm-exporter/dcp-metrics-included.csv"

// carryCounters takes the exporter's list of metrics. Without spaces at the ends of its lines, YAML can write it as a block.
func (im *importer) carryCounters(csv *node) {
	im.carryText(csv, func(s *spec.Stack, text string) {
		s.NVIDIA.Metrics.Counters = regexp.MustCompile(`(?m)[ \t]+$`).ReplaceAllString(text, "")
	})
}

// podDetails carries the two switches that add pods' labels and UIDs to the series.
func (e entries) podDetails(block *node) {
	e.variableFrom(block.field("enablePodLabels"), "DCGM_EXPORTER_KUBERNETES_ENABLE_POD_LABELS", "false")
	e.variableFrom(block.field("enablePodUID"), "DCGM_EXPORTER_KUBERNETES_ENABLE_POD_UID", "false")
}

func metricsIn(s *spec.Stack, vendor *model.Vendor) *spec.Metrics {
	switch vendor {
	case model.NVIDIA:
		return &ensure(&s.NVIDIA.Metrics).Metrics
	case model.Intel:
		return ensure(&s.Intel.Metrics)
	}
	return ensure(&s.AMD.Metrics)
}

func (o operator) metrics() {
	block := o.values.field("dcgmExporter")
	if !o.flag(block.field("enabled"), true) {
		off(block, "The old stack has its metrics exporter turned off, so nothing read this key.")
		return
	}
	o.carry(block, func(s *spec.Stack) { metricsIn(s, model.NVIDIA).Enabled = new(true) })
	o.later = append(o.later, func() { o.keepScrapeAnnotation(block) })
	o.operand(block, o.release.Images.NVIDIADCGMExporter)

	counters := o.inline(block.field("config"))
	if counters == nil {
		if entries := o.configMap(block.field("config"), "the exporter's own counters apply"); entries != nil {
			if counters = entries.field("dcgm-metrics.csv"); counters.empty() {
				o.note(block.field("config"), Lost, "Its ConfigMap has no entry dcgm-metrics.csv. Write the list of metrics as nvidia.metrics.counters.")
			}
		}
	}
	if counters != nil {
		o.carryCounters(counters)
		// This variable names the file that the operator mounts from that ConfigMap.
		variableOf(block.field("env"), "DCGM_EXPORTER_COLLECTORS").settle()
	}

	// The chart's default is true, but the operator skips it where the CRD is missing.
	monitor := block.field("serviceMonitor")
	on, found := o.boolean(monitor.field("enabled"))
	in := o.installOf(o.values)
	switch {
	case on:
		o.serviceMonitor(model.NVIDIA, monitor, monitor.field("additionalLabels"))
	case monitor.field("enabled").empty() && o.Profile.SecurityContextConstraints && (in.pinned() == "" || in.isBefore("22.9.0") || o.helm && !in.isBefore("26.7.0")):
		o.assume("On OpenShift, an operator before v22.9 always makes a ServiceMonitor, and the chart does so by default from v26.7. So the spec has one.")
		o.serviceMonitor(model.NVIDIA, monitor, monitor.field("additionalLabels"))
	case found || !o.helm && monitor.field("enabled").empty():
		off(monitor, "The old stack has its ServiceMonitor turned off, so nothing read this key.")
	default:
		const why = "From v26.7 the chart makes a ServiceMonitor by default, if the cluster has Prometheus's CRD for it. The files do not show that CRD, " +
			"so the spec has no ServiceMonitor. If you have one now, write nvidia.metrics.serviceMonitor."
		if monitor.verdict = (&verdict{Lost, why}); monitor.empty() && !in.isBefore("26.7.0") {
			o.assume(why)
		}
	}
}

// splitsSeries is the variable that has the DCGM exporter write a shared GPU's series once for each pod. gpuloom sets it wherever GPUs are shared.
const splitsSeries = "KUBERNETES_VIRTUAL_GPUS"

const wholeSeriesPatch = `kind: DaemonSet
metadata: {name: any}
spec:
  template:
    spec:
      containers:
      - name: nvidia-dcgm-exporter
        env: [{name: ` + splitsSeries + `, value: "false"}]
`

// keepSeriesWhole keeps one series for each GPU, since a sum over split ones would count a GPU several times.
func (im *importer) keepSeriesWhole() {
	splits := im.plan.Any(func(pool *plan.Pool) bool {
		return pool.NVIDIA != nil && pool.NVIDIA.Sharing != nil && pool.NVIDIA.Metrics != nil
	})
	switch {
	case im.hadSplitSeries && !splits:
		im.assume("The old exporter had " + splitsSeries + " on. The spec shares no GPU, so it leaves that off.")
	case splits && !im.hadSplitSeries && im.carryPatch(im.old[0].from, patchOf(model.NVIDIAExporter, wholeSeriesPatch)):
		im.assume("The old exporter wrote one series for each shared GPU, and a patch that sets " + splitsSeries + " keeps it so. " +
			"Remove that patch to get a series for each pod on the GPU, and then check the queries that add series up.")
	}
}
