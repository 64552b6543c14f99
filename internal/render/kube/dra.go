package kube

import (
	"regexp"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/gpuloom/gpuloom/internal/model"
	"github.com/gpuloom/gpuloom/internal/plan"
)

// ResourceSlices are where a DRA driver lists its node's devices.
const ResourceSlices = "resourceslices.resource.k8s.io"

// DRACalls are those of Kubernetes' library for DRA drivers, on which every vendor's is built.
func DRACalls() []Call {
	return []Call{
		Anywhere("nodes", "get"),
		Anywhere("resourceclaims.resource.k8s.io", "get"),
		Anywhere(ResourceSlices, "get", "list", "watch", "create", "update", "delete"),
	}
}

// IsPlugin is the Runs of a device plugin or a DRA driver.
func IsPlugin(s Scope) bool { return s.Offer(s.Component.Vendor).Plugin == s.Component }

// DRARegistry is where the kubelet looks for new DRA drivers.
func (s Scope) DRARegistry() Mount { return s.Kubelet("plugins-registry", "plugins_registry") }

// DRAPlugins is where each DRA driver has a directory for its socket and its state.
func (s Scope) DRAPlugins() Mount { return s.Kubelet("plugins", "plugins") }

// DRADirectories are the variables by which NVIDIA's and AMD's drivers learn of those two.
func (s Scope) DRADirectories() []corev1.EnvVar {
	return []corev1.EnvVar{Env("KUBELET_REGISTRAR_DIRECTORY_PATH", s.DRARegistry().Path()), Env("KUBELET_PLUGINS_DIRECTORY_PATH", s.DRAPlugins().Path())}
}

// DRASocket is a regular expression for the socket on which a vendor's DRA driver serves the kubelet.
func DRASocket(plugins Mount, vendor *model.Vendor) string {
	return regexp.QuoteMeta(plugins.Path(vendor.DRADriver, "dra.sock"))
}

// WithDRAProbes turns on a DRA driver's health service, and restarts the driver when its sockets stop answering.
func (c Container) WithDRAProbes(port int32) Container {
	health := corev1.ProbeHandler{GRPC: &corev1.GRPCAction{Port: port, Service: new("liveness")}}
	c.Env = append(c.Env, Env("HEALTHCHECK_PORT", strconv.Itoa(int(port))))
	c.Startup = &corev1.Probe{ProbeHandler: health, PeriodSeconds: 2, TimeoutSeconds: 10, FailureThreshold: 300}
	c.Liveness = &corev1.Probe{ProbeHandler: health, PeriodSeconds: 30, TimeoutSeconds: 10}
	return c
}

// DeviceClass is a component's class of the devices that a CEL expression selects.
func DeviceClass(component *model.Component, name, selector string) *resourcev1.DeviceClass {
	return &resourcev1.DeviceClass{
		TypeMeta:   metav1.TypeMeta{APIVersion: "resource.k8s.io/v1", Kind: "DeviceClass"},
		ObjectMeta: ClusterMeta(component.Name, name),
		Spec:       resourcev1.DeviceClassSpec{Selectors: []resourcev1.DeviceSelector{{CEL: &resourcev1.CELDeviceSelector{Expression: selector}}}},
	}
}

// Needs reports whether any pool runs a component. The objects that all of its pools share go with that.
func (s *Set) Needs(c Component) bool {
	return s.Plan.Any(func(pool *plan.Pool) bool { return c.RunsIn(s.Plan, pool) })
}
