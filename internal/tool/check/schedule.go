package check

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	resourcehelpers "k8s.io/component-helpers/resource"

	"github.com/gpuloom/gpuloom/internal/cluster/placement"
	"github.com/gpuloom/gpuloom/internal/model"
	"github.com/gpuloom/gpuloom/internal/model/lists"
	"github.com/gpuloom/gpuloom/internal/model/podspec"
	"github.com/gpuloom/gpuloom/internal/render/rendered"
)

func requestsOf(spec *corev1.PodSpec) corev1.ResourceList {
	pod := &corev1.Pod{Spec: *spec.DeepCopy()}
	// The API server takes a limit as the request, where there is none.
	for _, c := range podspec.Containers(&pod.Spec) {
		requests := corev1.ResourceList{}
		maps.Copy(requests, c.Resources.Limits)
		maps.Copy(requests, c.Resources.Requests)
		c.Resources.Requests = requests
	}
	return resourcehelpers.PodRequests(pod, resourcehelpers.PodResourcesOptions{})
}

// workload is a DaemonSet or Deployment.
type workload struct {
	*rendered.Workload
	place    *placement.Pod
	requests corev1.ResourceList
	// component is nil if the workload is no known part of a GPU stack.
	component *model.Component
}

func newWorkload(r *rendered.Workload) *workload {
	w := &workload{r, placement.Of(r.Pod()), requestsOf(r.Pod()), model.ComponentOf(r.Pod())}
	if r.Kind != "Deployment" {
		w.place = placement.OfDaemonSet(&r.Spec.Template)
	}
	return w
}

func (w *workload) fits(n *node) bool { return w.place.Fits(n.Node.Node) }

type pendingPod struct {
	*workload
	cause string
	// sharesHostname means that the pod in its way is on another node with the same hostname label.
	sharesHostname bool
}

// scheduler places the stack's DaemonSet pods on nodes. It ignores all other pods, because ours have a higher priority.
type scheduler struct {
	daemonSets []*workload
	// rivals lists, for each DaemonSet, those that an anti-affinity keeps apart from it.
	rivals map[*workload][]rival
	// taken holds the node on which a DaemonSet has a pod, for each value of a topology label.
	taken map[domain]*node
}

type rival struct {
	*workload
	topologyKey string
}

type domain struct {
	rival
	value string
}

func newScheduler(daemonSets []*workload) *scheduler {
	s := &scheduler{daemonSets, map[*workload][]rival{}, map[domain]*node{}}
	for _, w := range daemonSets {
		for _, term := range podspec.AntiAffinity(w.Pod()) {
			selector, err := metav1.LabelSelectorAsSelector(term.LabelSelector)
			for _, other := range daemonSets {
				if err == nil && selector.Matches(labels.Set(other.Spec.Template.Labels)) {
					s.rivals[w] = append(s.rivals[w], rival{other, term.TopologyKey})
					s.rivals[other] = append(s.rivals[other], rival{w, term.TopologyKey})
				}
			}
		}
	}
	return s
}

func (s *scheduler) place(n *node) {
	n.created = lists.Where(s.daemonSets, func(w *workload) bool { return w.fits(n) })
	used := corev1.ResourceList{}
	for _, w := range n.created {
		if pending := s.repelled(w, n); pending != nil {
			n.pending = append(n.pending, *pending)
		} else if cause := shortage(w, n, used); cause != "" {
			n.pending = append(n.pending, pendingPod{workload: w, cause: cause})
		} else {
			s.bind(w, n, used)
		}
	}
}

func (s *scheduler) repelled(w *workload, n *node) *pendingPod {
	for _, r := range s.rivals[w] {
		if holder := s.taken[domain{r, n.Labels[r.topologyKey]}]; holder != nil && labels.Set(n.Labels).Has(r.topologyKey) {
			cause := fmt.Sprintf("it may not share a value of %s with a pod of %s", r.topologyKey, r.Name)
			return &pendingPod{w, cause, holder != n && r.topologyKey == corev1.LabelHostname}
		}
	}
	return nil
}

// shortage says which resource the node lacks for a pod, or returns "". It relies on a vendor's
// plugin being placed before its exporter, which may ask for one of the plugin's resources.
func shortage(w *workload, n *node, used corev1.ResourceList) string {
	for _, name := range slices.Sorted(maps.Keys(w.requests)) {
		total := w.requests[name].DeepCopy()
		total.Add(used[name])
		has, listed := n.Status.Allocatable[name]
		switch {
		case total.IsZero() || isGPU(name) && n.offers(name):
		case listed && total.Cmp(has) > 0:
			return fmt.Sprintf("the stack's pods ask for %s of %s, and the node has %s", &total, name, &has)
		case !listed && strings.Contains(string(name), "/"):
			return fmt.Sprintf("it asks for %s, which the node will not offer", name)
		}
	}
	return ""
}

func (s *scheduler) bind(w *workload, n *node, used corev1.ResourceList) {
	n.pods = append(n.pods, w)
	for name, amount := range w.requests {
		total := amount.DeepCopy()
		total.Add(used[name])
		used[name] = total
	}
	for _, r := range s.rivals[w] {
		if value, labelled := n.Labels[r.topologyKey]; labelled {
			s.taken[domain{rival{w, r.topologyKey}, value}] = n
		}
	}
}
