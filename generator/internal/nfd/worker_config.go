package nfd

import (
	"github.com/gpuloom/gpuloom/generator/internal/encode"
	"github.com/gpuloom/gpuloom/generator/internal/kube"
	"github.com/gpuloom/gpuloom/internal/names"
)

type rule struct {
	Name           string            `yaml:"name"`
	Labels         map[string]string `yaml:"labels,omitempty"`
	LabelsTemplate string            `yaml:"labelsTemplate,omitempty"`
	MatchFeatures  []term            `yaml:"matchFeatures"`
	MatchAny       []alternative     `yaml:"matchAny,omitempty"`
}

type alternative struct {
	MatchFeatures []term `yaml:"matchFeatures,flow"`
}

type term struct {
	Feature          string                `yaml:"feature"`
	MatchExpressions map[string]expression `yaml:"matchExpressions,flow"`
}

type expression struct {
	Op    string   `yaml:"op"`
	Value []string `yaml:"value,omitempty"`
}

// workerConfig holds the rules itself. As NodeFeatureRules they could not be
// applied in one pass with their CRD.
func workerConfig(vendors []kube.Detection, needsBuild bool) string {
	var config struct {
		Core struct {
			// With an owner, replacing the worker's DaemonSet would strip every
			// node's labels, and so remove the drivers that select on them.
			OwnerRefs []string `yaml:"ownerRefs"`
		} `yaml:"core"`
		Sources struct {
			Custom []rule `yaml:"custom"`
		} `yaml:"sources"`
	}
	for _, vendor := range vendors {
		config.Sources.Custom = append(config.Sources.Custom, gpuRule(vendor))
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

func gpuRule(vendor kube.Detection) rule {
	r := rule{
		Name:   vendor.Present,
		Labels: map[string]string{vendor.Present: "true"},
		// One term is tested on one device. Two could match a NIC and a BMC's VGA chip.
		MatchFeatures: []term{{Feature: "pci.device", MatchExpressions: map[string]expression{
			"vendor": {Op: "In", Value: []string{vendor.PCIVendor}},
			"class":  {Op: "In", Value: vendor.PCIClasses},
		}}},
	}
	// Loaded modules first: NFD abandons a rule at a feature that the host does not show.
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
