package host

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/gpuloom/gpuloom/internal/model"
	"github.com/gpuloom/gpuloom/internal/model/lists"
	"github.com/gpuloom/gpuloom/internal/model/names"
	"github.com/gpuloom/gpuloom/internal/model/podspec"
	"github.com/gpuloom/gpuloom/internal/plan"
	"github.com/gpuloom/gpuloom/internal/render"
	"github.com/gpuloom/gpuloom/internal/render/encode"
	"github.com/gpuloom/gpuloom/internal/render/kube"
	"github.com/gpuloom/gpuloom/internal/render/rendered"
)

func (s Section) podName() string {
	return names.Workload("gpu-test", s.Vendor.Name, strings.TrimPrefix(s.Pools[0], TopLevel), s.suffix)
}

// testPod returns a pod that asks for one GPU. It meets the restricted pod security level, so it runs in any namespace.
func testPod(p *plan.Plan, image string, s Section) string {
	meta := metav1.ObjectMeta{Name: s.podName()}
	pod := corev1.PodSpec{
		RestartPolicy:                corev1.RestartPolicyNever,
		AutomountServiceAccountToken: new(false),
		NodeSelector:                 p.NodeSelector,
		Affinity:                     affinity(p, s),
		Tolerations:                  p.Tolerations,
		SecurityContext: &corev1.PodSecurityContext{
			RunAsNonRoot:   new(true),
			RunAsUser:      kube.Nobody().RunAsUser,
			SeccompProfile: &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
		},
	}
	if p.UsesSCC() {
		// OpenShift picks the user. Without the annotation, a pod that an administrator creates
		// would get the anyuid constraints, and run as root.
		pod.SecurityContext.RunAsUser = nil
		meta.Annotations = map[string]string{"openshift.io/required-scc": "restricted-v2"}
	}
	for _, name := range p.Images.PullSecrets {
		meta.Namespace = p.Namespace
		pod.ImagePullSecrets = append(pod.ImagePullSecrets, corev1.LocalObjectReference{Name: name})
	}
	if s.request.runtimeClass != "" {
		pod.RuntimeClassName = &s.request.runtimeClass
	}

	container := corev1.Container{Name: "test", Image: image, SecurityContext: &corev1.SecurityContext{
		AllowPrivilegeEscalation: new(false),
		Capabilities:             &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
	}}
	switch s.Vendor {
	case model.Intel:
		container.Command = []string{"ls", "-l", "/dev/dri"}
	case model.AMD:
		container.Command = []string{"ls", "-l", "/dev/kfd", "/dev/dri"}
	default:
		// As in the validator, the image's compatibility libraries are hidden, so that the sample runs on any driver for CUDA 12.
		container.Command = []string{"/cuda-samples/vectorAdd"}
		container.Env = []corev1.EnvVar{{Name: "NVIDIA_DISABLE_REQUIRE", Value: "true"}}
		if s.request.libraries != "" {
			container.Env = append(container.Env, corev1.EnvVar{Name: "LD_LIBRARY_PATH", Value: s.request.libraries})
		}
		container.VolumeMounts = []corev1.VolumeMount{{Name: "no-compat-libraries", MountPath: "/usr/local/cuda/compat"}}
		pod.Volumes = []corev1.Volume{{Name: "no-compat-libraries", VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}}}
	}

	var claim []byte
	if s.request.deviceClass == "" {
		container.Resources.Limits = corev1.ResourceList{corev1.ResourceName(s.request.resource): resource.MustParse("1")}
	} else {
		container.Resources.Claims = []corev1.ResourceClaim{{Name: "gpu"}}
		pod.ResourceClaims = []corev1.PodResourceClaim{{Name: "gpu", ResourceClaimTemplateName: &meta.Name}}
		claim = append(encode.Object(&resourcev1.ResourceClaimTemplate{
			TypeMeta:   metav1.TypeMeta{APIVersion: "resource.k8s.io/v1", Kind: "ResourceClaimTemplate"},
			ObjectMeta: metav1.ObjectMeta{Name: meta.Name, Namespace: meta.Namespace},
			Spec: resourcev1.ResourceClaimTemplateSpec{Spec: resourcev1.ResourceClaimSpec{Devices: resourcev1.DeviceClaim{
				Requests: []resourcev1.DeviceRequest{{Name: "gpu", Exactly: &resourcev1.ExactDeviceRequest{DeviceClassName: s.request.deviceClass}}},
			}}},
		}), "---\n"...)
	}
	pod.Containers = []corev1.Container{container}
	return string(claim) + string(encode.Object(&corev1.Pod{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Pod"}, ObjectMeta: meta, Spec: pod}))
}

// testImage is the validator's CUDA sample or BusyBox, which the node has pulled already.
// The validator of a node without a toolkit runs no sample, so there the stack may lack that image.
func testImage(stack render.Stack, s Section) (string, error) {
	validator := s.Vendor.Doing(model.Validates)
	name := names.WaitForDriver
	if s.Vendor == model.NVIDIA {
		name = names.CheckInjection
	}
	for _, w := range lists.Where(stack.Workloads, func(w *rendered.Workload) bool { return model.ComponentOf(w.Pod()) == validator }) {
		if c := lists.First(podspec.Containers(w.Pod()), func(c *corev1.Container) bool { return c.Name == name }); c != nil {
			return c.Image, nil
		}
	}
	if s.request.libraries != "" {
		return render.Pulled(stack.Plan, stack.Release.Images.CUDASample), nil
	}
	return "", fmt.Errorf("it takes its image from the container %s of %s; remove the patch that deletes that container", name, validator)
}

// affinity keeps the pod on the section's nodes. Its request for a GPU then picks a GPU node among them.
func affinity(p *plan.Plan, s Section) *corev1.Affinity {
	term := corev1.NodeSelectorRequirement{Key: p.PoolLabel, Operator: corev1.NodeSelectorOpIn}
	topLevel := slices.Contains(s.Pools, TopLevel)
	if topLevel {
		term.Operator = corev1.NodeSelectorOpNotIn
	}
	for _, pool := range p.Pools {
		if slices.Contains(s.Pools, poolName(pool)) != topLevel {
			term.Values = append(term.Values, pool.Values...)
		}
	}
	nodes := s.nodes.And(term)
	if len(nodes[0]) == 0 {
		return nil
	}
	return nodes.Affinity()
}
