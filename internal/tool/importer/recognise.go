package importer

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/gpuloom/gpuloom/internal/input/problem"
	"github.com/gpuloom/gpuloom/internal/model"
	"github.com/gpuloom/gpuloom/internal/model/lists"
)

// This file tells which chart a name or a set of values is for.

// These two stand for releases that are read in their own ways, and become no install themselves.
var (
	nfdChart    = &chart{name: "node-feature-discovery"}
	appTemplate = &chart{name: "app-template"}
)

func (c *chart) goesBy(reference string) bool {
	return slices.ContainsFunc(c.names(), func(name string) bool {
		written := path.Base(reference)
		// Mirrors that hold many vendors' charts put the vendor's name in front.
		if c.vendor != nil && !strings.HasPrefix(name, c.vendor.Name) {
			written = strings.TrimPrefix(written, c.vendor.Name+"-")
		}
		version, found := strings.CutPrefix(written, name)
		return found && regexp.MustCompile(`^([:@].*|-v?[0-9].*|\.tgz)?$`).MatchString(version)
	})
}

// chartAt finds the GPU chart that a name, path, URL or archive stands for, or nil.
func chartAt(reference string) *chart {
	return lists.First(helmCharts(), func(c *chart) bool { return c.goesBy(reference) })
}

// knownChart is chartAt, but also finds NFD's chart and app-template.
func knownChart(reference string) *chart {
	return lists.First(append([]*chart{nfdChart, appTemplate}, helmCharts()...), func(c *chart) bool { return c.goesBy(reference) })
}

// commonKeys are in so many charts that they tell none.
var commonKeys = strings.Fields(`name image imagePullSecrets resources tolerations nodeSelector affinity annotations podAnnotations podLabels
	priorityClassName securityContext podSecurityContext serviceAccount nameOverride fullnameOverride namespaceOverride namespace global
	updateStrategy service serviceMonitor extraEnv hostNetwork hostPID livenessProbe readinessProbe logLevel version kubernetes`)

// recognises reports whether the values have a key that is particular to the chart, and not too many that it does not know.
func (c *chart) recognises(values *node) bool {
	known := lists.Where(values.children(), func(child *node) bool { return c.keys().children[child.key] != nil })
	return 3*len(known) >= len(values.keys) && slices.ContainsFunc(known, func(child *node) bool {
		return !slices.Contains(commonKeys, child.key) || child.key == "resources" && c.keys().children[child.key].score(child) > 0
	})
}

// likelyCharts returns the charts that the values are filed under, or else those that know the most of their keys.
func (im *importer) likelyCharts(values *node) []*chart {
	has := func(path string) bool { return values.at(path).shape != absent }
	program := programOf(values.at("image.repository").value, "")
	switch inner := im.dependenciesIn(values); {
	case len(inner) > 0:
		return lists.Map(inner, im.dependencyAt)
	case im.copies[dirOf(values)] != nil:
		return []*chart{im.copies[dirOf(values)]}
	case values.field("controllers").shape == mapping || has("controller.type") && has("image"):
		return []*chart{appTemplate}
	case program == model.NFDWorker || has("worker.config") || has("topologyUpdater") || (has("worker") || has("master")) && len(recognising(values)) == 0:
		return []*chart{nfdChart}
	case program == model.NVIDIAExporter:
		return []*chart{chartAt(exporterChartName)}
	case program == model.NVIDIAPlugin:
		return []*chart{chartAt(pluginChartName)}
	}
	best := recognising(values)
	// Where the keys leave a choice, the name of the file or of its directory may make it.
	named := lists.Where(helmCharts(), func(c *chart) bool {
		return strings.Contains(values.file, c.name) && (slices.Contains(best, c) || best == nil && c.keys().score(values) > 0)
	})
	if len(named) == 1 {
		return named
	}
	return best
}

func recognising(values *node) (best []*chart) {
	most := 0
	for _, c := range lists.Where(helmCharts(), func(c *chart) bool { return c.recognises(values) }) {
		switch score := c.keys().score(values); {
		case score > most:
			best, most = []*chart{c}, score
		case score == most && c.role != companionRole:
			best = append(best, c)
		}
	}
	return best
}

// guess chooses the chart for values that do not name one. --chart does not make a GPU chart of NFD's values or the exporter's.
// If it cannot tell, it leaves the values out and returns nil.
func (im *importer) guess(values *node) *chart {
	likely := im.likelyCharts(values)
	if len(likely) == 1 && (im.Chart == "" || likely[0].vendor == nil || likely[0].role == companionRole) {
		return likely[0]
	}
	if im.Chart != "" {
		return chartAt(im.Chart)
	}
	// Another values file may tell which of these charts is in use.
	told := lists.Where(likely, func(c *chart) bool {
		return slices.ContainsFunc(im.plain, func(other *node) bool { return im.spend(nodeCost) && slices.Equal(im.likelyCharts(other), []*chart{c}) })
	})
	if len(told) == 1 {
		return told[0]
	}
	if len(likely) == 0 {
		likely = helmCharts()
	}
	im.leaveOut(problem.Problem{File: values.file, Line: values.line,
		Message: fmt.Sprintf("the keys do not tell which chart these values are for; add --chart with %s", strings.Join(chartNames(likely), " or "))})
	return nil
}
