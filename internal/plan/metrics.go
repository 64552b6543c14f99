package plan

import (
	"encoding/csv"
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/gpuloom/gpuloom/generator/spec"
	"github.com/gpuloom/gpuloom/internal/input/decode"
	"github.com/gpuloom/gpuloom/internal/model/names"
)

// Metrics is the plan for a vendor's exporter.
type Metrics struct {
	// ServiceMonitor is nil unless it was asked for.
	ServiceMonitor *spec.ServiceMonitor
}

func (p poolPlanner) metrics(field string, s spec.Metrics) *Metrics {
	if s.Enabled == nil && (s.ServiceMonitor != nil || p.Wrote(field+".counters")) {
		p.Errorf(field+".enabled", "missing, so no exporter runs and the other keys have no effect; write `enabled: true`")
	}
	if !ptr.Deref(s.Enabled, false) {
		return nil
	}
	if s.ServiceMonitor == nil {
		return &Metrics{}
	}
	monitor := *s.ServiceMonitor
	field += ".serviceMonitor"
	p.labels(field+".labels", monitor.Labels)
	for _, key := range []string{names.ComponentLabel, names.PartOfLabel, names.ManagedByLabel} {
		if _, written := monitor.Labels[key]; written {
			p.Errorf(decode.Entry(field+".labels", key), "gpuloom sets this label; have Prometheus select another")
		}
	}
	if monitor.Labels == nil && !p.Profile.SecurityContextConstraints {
		monitor.Labels = map[string]string{"release": "kube-prometheus-stack"}
	}
	if !matches(`([1-9][0-9]*h)?([1-9][0-9]*m)?([1-9][0-9]*s)?`, monitor.Interval) {
		p.Errorf(field+".interval", "%.40q is not a duration; write it like 30s or 1m30s", monitor.Interval)
	}
	return &Metrics{&monitor}
}

var counterTypes = []string{"gauge", "counter", "histogram", "summary", "label"}

// counters reads the CSV as the exporter does, and refuses the faults that would make the exporter exit.
func (p poolPlanner) counters(s spec.NVIDIAMetrics) string {
	field := p.at("nvidia.metrics.counters")
	if !p.Wrote(field) {
		return ""
	}
	const form = "write each line as `DCGM_FI_DEV_GPU_UTIL, gauge, help text`, with no other comma, and start a comment in the first column"
	reader := csv.NewReader(strings.NewReader(s.Counters))
	reader.Comment, reader.FieldsPerRecord = '#', 3
	records, err := reader.ReadAll()
	if err != nil {
		p.Errorf(field, "%v; %s", err, form)
	} else if len(records) == 0 {
		p.Errorf(field, "names no metric; %s", form)
	}
	for _, record := range records {
		name, kind := strings.Trim(record[0], " "), strings.Trim(record[1], " ")
		if !matches(`DCGM_(FI|EXP)_[A-Z0-9_]+`, name) {
			p.Errorf(field, "%.80q is not a DCGM field; %s", name, form)
		} else if !slices.Contains(counterTypes, kind) {
			p.Errorf(field, "%s has the type %.40q; write one of %s", name, kind, strings.Join(counterTypes, ", "))
		}
	}
	return s.Counters
}

// UsesClusterMonitoring reports whether OpenShift's own Prometheus must scrape an exporter.
func (p *Plan) UsesClusterMonitoring() bool {
	monitored := func(o *Offer) bool { return o.Metrics != nil && o.Metrics.ServiceMonitor != nil }
	return p.UsesSCC() && p.Any(func(pool *Pool) bool { return slices.ContainsFunc(pool.Offers, monitored) })
}
