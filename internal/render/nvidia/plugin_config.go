package nvidia

import (
	"github.com/gpuloom/gpuloom/internal/model/lists"
	"github.com/gpuloom/gpuloom/internal/plan"
	"github.com/gpuloom/gpuloom/internal/render/encode"
	"github.com/gpuloom/gpuloom/internal/render/kube"
)

// pluginConfigReads are the settings from which pluginConfig is made.
var pluginConfigReads = []string{"nvidia.sharing", "nvidia.mig"}

// pluginConfig is the file that the plugin, GFD and the MPS daemon must agree on.
type pluginConfig struct {
	Version string `json:"version"`
	Flags   struct {
		MIGStrategy string `json:"migStrategy"`
	} `json:"flags"`
	Sharing struct {
		TimeSlicing *replication `json:"timeSlicing,omitempty"`
		MPS         *replication `json:"mps,omitempty"`
	} `json:"sharing,omitzero"`
}

type replication struct {
	RenameByDefault            bool                 `json:"renameByDefault"`
	FailRequestsGreaterThanOne bool                 `json:"failRequestsGreaterThanOne"`
	Resources                  []replicatedResource `json:"resources"`
}

type replicatedResource struct {
	Name     string `json:"name"`
	Replicas int    `json:"replicas"`
}

// withPluginConfig mounts pluginConfig in a container, unless the file would hold only defaults.
func withPluginConfig(s kube.Scope, c kube.Container) kube.Container {
	n := s.NVIDIA
	if n.Sharing == nil && n.MIG.Strategy == "none" {
		return c
	}
	config := s.Config("/config", map[string]string{"config.yaml": encode.Config(newPluginConfig(n))})
	c.Env = append(c.Env, kube.Env("CONFIG_FILE", config.Path("config.yaml")))
	c.Mounts = append(c.Mounts, config)
	if n.MIG.Strategy != "none" {
		c.Env = append(c.Env, kube.Env("NVIDIA_MIG_MONITOR_DEVICES", "all"))
	}
	return c
}

func newPluginConfig(n *plan.NVIDIA) pluginConfig {
	config := pluginConfig{Version: "v1"}
	config.Flags.MIGStrategy = n.MIG.Strategy
	if n.Sharing == nil {
		return config
	}
	shared := &replication{RenameByDefault: n.Sharing.Rename, FailRequestsGreaterThanOne: n.Sharing.FailRequestsGreaterThanOne}
	// Every possible resource is listed, since the file has no wildcard. The plugin skips a
	// resource that the node lacks, but would leave an unlisted one unshared.
	shared.Resources = lists.Map(n.Findable(), func(name string) replicatedResource { return replicatedResource{name, n.Sharing.Replicas} })
	if n.Sharing.MPS {
		config.Sharing.MPS = shared
	} else {
		config.Sharing.TimeSlicing = shared
	}
	return config
}
