package doctor

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/gpuloom/gpuloom/internal/cluster"
)

// revision is one version of a DaemonSet's template. Each pod has the hash of the version that made it.
type revision struct {
	number int64
	hash   string
}

// outdated lists a DaemonSet's bound pods that an earlier template made.
func (e *exam) outdated(w *workload) []*pod {
	if w.Status.UpdatedNumberScheduled >= w.Status.CurrentNumberScheduled {
		return nil
	}
	const hashLabel = appsv1.DefaultDaemonSetUniqueLabelKey
	if e.revisions[w.Namespace] == nil {
		newest := map[types.UID]revision{}
		cluster.Visit(e.Survey, cluster.Resource{APIVersion: "apps/v1", Plural: "controllerrevisions", Namespace: w.Namespace}, "", func(r *appsv1.ControllerRevision) {
			if owner := metav1.GetControllerOf(r); owner != nil && r.Revision > newest[owner.UID].number {
				newest[owner.UID] = revision{r.Revision, r.Labels[hashLabel]}
			}
		})
		e.revisions[w.Namespace] = newest
	}
	current, known := e.revisions[w.Namespace][w.UID]
	return slices.DeleteFunc(slices.Clone(w.pods), func(p *pod) bool {
		return !known || p.Labels[hashLabel] == current.hash || e.byName[p.Spec.NodeName] == nil
	})
}
