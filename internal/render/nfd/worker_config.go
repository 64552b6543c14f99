package nfd

import (
	"github.com/gpuloom/gpuloom/internal/model"
	"github.com/gpuloom/gpuloom/internal/model/names"
	"github.com/gpuloom/gpuloom/internal/render/encode"
)

type rule struct {
	Name           string            `json:"name"`
	Labels         map[string]string `json:"labels,omitempty"`
	LabelsTemplate string            `json:"labelsTemplate,omitempty"`
	MatchFeatures  []term            `json:"matchFeatures"`
	MatchAny       []alternative     `json:"matchAny,omitempty"`
}

type alternative struct {
	MatchFeatures []term `json:"matchFeatures"`
}

type term struct {
	Feature          string                `json:"feature"`
	MatchExpressions map[string]expression `json:"matchExpressions"`
}

type expression struct {
	Op    string   `json:"op"`
	Value []string `json:"value,omitempty"`
}

// workerConfig returns the worker's configuration file, which holds the labelling rules. They are
// not NodeFeatureRule objects, because those could not be applied in the same pass as their CRD.
func workerConfig(vendors []*model.Vendor, needsBuild bool) string {
	var config struct {
		Core struct {
			// OwnerRefs is left empty. If the DaemonSet owned the workers' NodeFeatures, replacing it
			// would strip every node's labels, and so remove the driver pods that select on them.
			OwnerRefs []string `json:"ownerRefs"`
		} `json:"core"`
		Sources struct {
			Custom []rule `json:"custom"`
		} `json:"sources"`
	}
	for _, vendor := range vendors {
		config.Sources.Custom = append(config.Sources.Custom, gpuRule(vendor))
		if vendor.DevicePrefix != "" {
			config.Sources.Custom = append(config.Sources.Custom, rule{
				Name:           vendor.DevicePrefix + "present",
				LabelsTemplate: "{{ range .pci.device }}" + vendor.DevicePrefix + "{{ .class }}-{{ .device }}.present=true\n{{ end }}\n",
				MatchFeatures:  gpuRule(vendor).MatchFeatures,
			})
		}
	}
	if needsBuild {
		config.Sources.Custom = append(config.Sources.Custom, rule{
			Name:           "rhcos-build",
			LabelsTemplate: "{{ range .system.osrelease }}" + names.OSBuild + "={{ .Value }}{{ end }}",
			MatchFeatures:  []term{exists("system.osrelease", "OSTREE_VERSION")},
		})
	}
	return encode.Config(config)
}

func gpuRule(vendor *model.Vendor) rule {
	r := rule{
		Name:   vendor.Present,
		Labels: map[string]string{vendor.Present: "true"},
		// Vendor and class are in one term, so that one device must have both. As two terms they
		// could match the vendor's network card and some other VGA chip.
		MatchFeatures: []term{{Feature: "pci.device", MatchExpressions: map[string]expression{
			"vendor": {Op: "In", Value: []string{vendor.PCIVendor}},
			"class":  {Op: "In", Value: vendor.PCIClasses},
		}}},
	}
	// Loaded modules come first, because NFD abandons a rule as soon as it meets a feature that the host does not report.
	for _, feature := range []string{"kernel.loadedmodule", "kernel.enabledmodule"} {
		for _, module := range vendor.Modules {
			r.MatchAny = append(r.MatchAny, alternative{[]term{exists(feature, module)}})
		}
	}
	return r
}

func exists(feature, name string) term {
	return term{Feature: feature, MatchExpressions: map[string]expression{name: {Op: "Exists"}}}
}
