package controlplane

import (
	"errors"
	"fmt"

	"github.com/stretchr/testify/require"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Admit takes a pod through admission without storing it. A warning counts as an error.
func (c *Cluster) Admit(pod *corev1.Pod) error {
	result := c.Core.RESTClient().Post().Namespace(pod.Namespace).Resource("pods").
		Param("dryRun", metav1.DryRunAll).Body(pod).Do(c.t.Context())
	errs := []error{result.Error()}
	for _, warning := range result.Warnings() {
		errs = append(errs, fmt.Errorf("warning: %s", warning.Text))
	}
	return errors.Join(errs...)
}

// Allowed asks the API server whether the pod's ServiceAccount may do something.
func (c *Cluster) Allowed(pod *corev1.Pod, action authorizationv1.ResourceAttributes) bool {
	c.t.Helper()
	review, err := c.Authorization.SubjectAccessReviews().Create(c.t.Context(), &authorizationv1.SubjectAccessReview{
		Spec: authorizationv1.SubjectAccessReviewSpec{
			User:               "system:serviceaccount:" + pod.Namespace + ":" + pod.Spec.ServiceAccountName,
			Groups:             []string{"system:authenticated", "system:serviceaccounts", "system:serviceaccounts:" + pod.Namespace},
			ResourceAttributes: &action,
		},
	}, metav1.CreateOptions{})
	require.NoError(c.t, err)
	return review.Status.Allowed
}
