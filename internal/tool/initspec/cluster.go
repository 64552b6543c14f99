package initspec

import (
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/gpuloom/gpuloom/generator/spec"
	"github.com/gpuloom/gpuloom/internal/cluster"
	"github.com/gpuloom/gpuloom/internal/cluster/nodes"
	"github.com/gpuloom/gpuloom/internal/model"
	"github.com/gpuloom/gpuloom/internal/model/names"
	"github.com/gpuloom/gpuloom/internal/render/rendered"
)

// ReadCluster fails if it cannot list the nodes. If any other read is forbidden, it calls warn and goes on.
func ReadCluster(ctx context.Context, c *cluster.Client, warn func(error)) (Facts, error) {
	listed, err := nodes.List(ctx, c)
	if err != nil {
		return Facts{}, fmt.Errorf("could not check the nodes: %w", err)
	}
	optional := func(what string, err error) error {
		if errors.As(err, new(*cluster.Forbidden)) {
			warn(fmt.Errorf("could not check %s: %w", what, err))
		} else if !errors.Is(err, cluster.ErrNotFound) {
			return err
		}
		return nil
	}
	facts := Facts{Nodes: listed}
	facts.NFD, err = findNFD(ctx, c)
	if err := optional("for an NFD", err); err != nil {
		return Facts{}, err
	}
	described, err := nodes.Describe(listed)
	if slices.ContainsFunc(described, func(n *nodes.Node) bool { return n.Profile != nil && n.Profile.NVIDIA.DriverToolkit != "" }) {
		facts.ToolkitImages, err = toolkitImages(ctx, c)
	}
	return facts, optional("the Driver Toolkit's images", err)
}

func findNFD(ctx context.Context, c *cluster.Client) (spec.NFDMode, error) {
	mode := spec.NFDInstall
	err := cluster.Each(ctx, c, cluster.Resource{APIVersion: "apps/v1", Plural: "daemonsets"}, cluster.Selector{}, func(w *rendered.Workload) error {
		if model.IdentifyDaemonSet(w.Name, &w.Spec.Template) == model.NFDWorker && w.Labels[names.PartOfLabel] != names.Product {
			mode = spec.NFDExisting
		}
		return nil
	})
	if err != nil {
		return "", err
	}
	return mode, nil
}

// toolkitImages reads the image stream, whose tags are named after RHCOS builds.
func toolkitImages(ctx context.Context, c *cluster.Client) (map[string]string, error) {
	type imageStream struct {
		Spec struct {
			Tags []struct {
				Name string
				From corev1.ObjectReference
			}
		}
	}
	streams := cluster.Resource{APIVersion: "image.openshift.io/v1", Plural: "imagestreams", Namespace: "openshift"}
	stream, err := cluster.Get[imageStream](ctx, c, streams, "driver-toolkit")
	if err != nil {
		return nil, err
	}
	images := map[string]string{}
	for _, tag := range stream.Spec.Tags {
		if tag.From.Kind == "DockerImage" && tag.Name != "" {
			images[tag.Name] = tag.From.Name
		}
	}
	return images, nil
}
