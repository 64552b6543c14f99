package controlplane

import (
	"errors"
	"fmt"
	"slices"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/gpuloom/gpuloom/e2e/internal/await"
)

// Settle waits until the controllers have seen the cluster as it now is, and every DaemonSet has a bound pod on
// just the nodes that it wants. Only then does an absent pod mean anything. In the kubelet's place, it finishes
// the deletion of Terminating pods.
func (c *Cluster) Settle() {
	c.t.Helper()
	c.resyncDaemonSets()
	await.Until(c.t, "the workloads to settle", func() error {
		c.reapPods()
		var errs []error
		daemonSets := c.daemonSets()
		pods := c.Pods()
		for _, daemonSet := range daemonSets {
			errs = append(errs, daemonSetSettled(&daemonSet, pods))
		}
		errs = append(errs, noOrphans(daemonSets, pods))
		deployments, err := c.Apps.Deployments(metav1.NamespaceAll).List(c.t.Context(), metav1.ListOptions{})
		require.NoError(c.t, err)
		for _, deployment := range deployments.Items {
			errs = append(errs, deploymentSettled(&deployment))
		}
		return errors.Join(errs...)
	})
}

// resyncDaemonSets raises each DaemonSet's generation through a field that affects no pod. A change to a node
// leaves the generation alone, so a status from before that change could not be told from a current one.
func (c *Cluster) resyncDaemonSets() {
	for _, daemonSet := range c.daemonSets() {
		patch := fmt.Appendf(nil, `{"spec": {"revisionHistoryLimit": %d}}`, *daemonSet.Spec.RevisionHistoryLimit+1)
		_, err := c.Apps.DaemonSets(daemonSet.Namespace).
			Patch(c.t.Context(), daemonSet.Name, types.MergePatchType, patch, metav1.PatchOptions{})
		require.NoError(c.t, err)
	}
}

func (c *Cluster) daemonSets() []appsv1.DaemonSet {
	list, err := c.Apps.DaemonSets(metav1.NamespaceAll).List(c.t.Context(), metav1.ListOptions{})
	require.NoError(c.t, err)
	return list.Items
}

func (c *Cluster) reapPods() {
	for _, pod := range c.Pods() {
		if pod.DeletionTimestamp == nil {
			continue
		}
		if err := c.Core.Pods(pod.Namespace).Delete(c.t.Context(), pod.Name, *metav1.NewDeleteOptions(0)); !apierrors.IsNotFound(err) {
			require.NoError(c.t, err)
		}
	}
}

func daemonSetSettled(daemonSet *appsv1.DaemonSet, pods []corev1.Pod) error {
	var bound int32
	for _, pod := range pods {
		switch {
		case !metav1.IsControlledBy(&pod, daemonSet):
		case pod.DeletionTimestamp != nil:
			return fmt.Errorf("pod %s is terminating", pod.Name)
		case pod.Spec.NodeName == "":
			return fmt.Errorf("pod %s is not bound: %s", pod.Name, Unschedulable(&pod))
		default:
			bound++
		}
	}
	status := daemonSet.Status
	if status.ObservedGeneration != daemonSet.Generation || status.NumberMisscheduled != 0 ||
		status.CurrentNumberScheduled != status.DesiredNumberScheduled || bound != status.DesiredNumberScheduled {
		return fmt.Errorf("DaemonSet %s has %d pods for %d nodes, at generation %d of %d; are its pods admitted?",
			daemonSet.Name, bound, status.DesiredNumberScheduled, status.ObservedGeneration, daemonSet.Generation)
	}
	return nil
}

// noOrphans fails until the garbage collector has caught up with the deletion of DaemonSets.
func noOrphans(daemonSets []appsv1.DaemonSet, pods []corev1.Pod) error {
	for _, pod := range pods {
		owner := metav1.GetControllerOf(&pod)
		if owner != nil && owner.Kind == "DaemonSet" &&
			!slices.ContainsFunc(daemonSets, func(d appsv1.DaemonSet) bool { return d.UID == owner.UID }) {
			return fmt.Errorf("pod %s has outlived its DaemonSet", pod.Name)
		}
	}
	return nil
}

func deploymentSettled(deployment *appsv1.Deployment) error {
	status := deployment.Status
	if status.ObservedGeneration != deployment.Generation || status.UpdatedReplicas != *deployment.Spec.Replicas {
		return fmt.Errorf("deployment %s has %d of %d pods: %v",
			deployment.Name, status.UpdatedReplicas, *deployment.Spec.Replicas, status.Conditions)
	}
	return nil
}
