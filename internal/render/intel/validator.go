package intel

import (
	"github.com/gpuloom/gpuloom/internal/model"
	"github.com/gpuloom/gpuloom/internal/render/kube"
	"github.com/gpuloom/gpuloom/internal/render/validator"
)

var validatorComponent = kube.Component{
	Is:    model.IntelValidator,
	Reads: kube.Settings("intel.detect", "intel.devices.allow"),
	Pod: func(s kube.Scope) kube.Pod {
		check := validator.SysfsCheck(validator.Scripts(model.Intel, sources), s)
		return check.Pod(kube.DevicePlugins.Path(`gpu\.intel\.com-(i915|xe)\.sock`))
	},
}
