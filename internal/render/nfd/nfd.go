// Package nfd builds Node Feature Discovery, which labels nodes with their GPUs and OS.
package nfd

import (
	"embed"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/gpuloom/gpuloom/internal/model"
	"github.com/gpuloom/gpuloom/internal/render/kube"
)

// crds are generated from NFD's API module, which is under the Apache License
// 2.0 (see NOTICE). Each file is named after its CRD.
//
//go:generate ../../../tools/controller-gen/generate-crds.sh crds
//go:embed crds
var crds embed.FS

const nodeFeatures = "nodefeatures.nfd.k8s-sigs.io"

// Add adds NFD to a stack, with a rule to label the nodes of each vendor that is on.
func Add(set *kube.Set) {
	set.AddCRDs(model.NFDMaster, crds)
	// This order is part of the output.
	gpus := slices.Concat(model.NVIDIA.WholeGPUs(), model.AMD.WholeGPUs(), model.Intel.WholeGPUs())
	set.AddDeployment(model.NFDMaster, gpus, master(set.Plan.Release.Images.NFD))
	set.AddDeployment(model.NFDCollector, gpus, gc(set.Plan.Release.Images.NFD))
	set.AddDaemonSet(model.NFDWorker, set.Plan.Pools[0], worker(set.Plan))
}

// program is a container that runs one of the three programs in NFD's image.
func program(name, image string, requests corev1.ResourceList, env []corev1.EnvVar, mounts ...kube.Mount) kube.Container {
	health := kube.HTTPGet("http", "/healthz")
	return kube.Container{
		Image:    image,
		Command:  []string{name},
		Env:      env,
		Mounts:   mounts,
		Security: kube.NonRoot(),
		Requests: requests,
		Ports:    []corev1.ContainerPort{{Name: "http", ContainerPort: 8080, Protocol: corev1.ProtocolTCP}},
		// The port opens only once the program's caches are full.
		Startup:   &corev1.Probe{ProbeHandler: health, PeriodSeconds: 5, FailureThreshold: 60},
		Liveness:  &corev1.Probe{ProbeHandler: health, TimeoutSeconds: 5},
		Readiness: &corev1.Probe{ProbeHandler: health, TimeoutSeconds: 5},
	}
}
