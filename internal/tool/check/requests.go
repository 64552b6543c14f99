package check

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/gpuloom/gpuloom/internal/cluster/placement"
	"github.com/gpuloom/gpuloom/internal/model"
	"github.com/gpuloom/gpuloom/internal/model/lists"
	"github.com/gpuloom/gpuloom/internal/model/names"
	"github.com/gpuloom/gpuloom/internal/model/podspec"
	"github.com/gpuloom/gpuloom/internal/plan"
)

// request is a pod's demand for one GPU resource, or for a GPU through a claim.
type request struct {
	Pod
	place  *placement.Pod
	vendor *model.Vendor
	// wanted names the resource or the class, for a message.
	wanted  string
	byClaim bool
	// planned means that some pool offers it, whether or not that pool has nodes.
	planned bool
	// offering are the nodes that will offer it, and selected are those of them that the pod's selectors allow.
	offering, selected []*node
}

func (f *forecast) requests() []request { return slices.Concat(lists.Map(f.Pods, f.requestsBy)...) }

func (f *forecast) requestsBy(pod Pod) (all []request) {
	place, amounts := placement.Of(&pod.Spec), requestsOf(&pod.Spec)
	add := func(r request, offers func(*node) bool) {
		r.Pod, r.place, r.offering = pod, place, lists.Where(f.nodes, offers)
		r.selected = lists.Where(r.offering, func(n *node) bool { return place.Selects(withLaterLabels(n, &pod.Spec)) })
		all = append(all, r)
	}
	for _, name := range slices.Sorted(maps.Keys(amounts)) {
		if amount := amounts[name]; isGPU(name) && !amount.IsZero() {
			planned := f.Any(func(pool *plan.Pool) bool { return pool.Offer(vendorOf(name)).Has(name) })
			add(request{vendor: vendorOf(name), wanted: string(name), planned: planned}, func(n *node) bool { return n.offers(name) })
		}
	}
	claimed, _ := f.claimedBy(pod)
	for _, classes := range claimed {
		planned := slices.ContainsFunc(classes, func(class string) bool { return f.Has("DeviceClass", class) })
		add(request{vendor: model.VendorOfClass(classes[0]), wanted: "the class " + strings.Join(classes, " or "), byClaim: true, planned: planned},
			func(n *node) bool {
				return slices.ContainsFunc(classes, func(class string) bool { return f.offersClass(n, class) })
			})
	}
	return all
}

// isLaterLabel reports whether a label is one that NFD or a vendor's labeller sets once the stack runs.
func isLaterLabel(key string) bool {
	return strings.Contains(key, names.NFDPrefix) || slices.ContainsFunc(model.Vendors, func(v *model.Vendor) bool { return strings.Contains(key, v.Domain) })
}

// withLaterLabels returns the node as the pod's selectors will see it. Where the pod asks for a label
// that will be set later and that the node lacks, the label is assumed to get the wanted value.
func withLaterLabels(n *node, pod *corev1.PodSpec) *corev1.Node {
	assumed := map[string]string{}
	assume := func(key, value string) {
		if _, has := n.Labels[key]; !has && isLaterLabel(key) {
			assumed[key] = value
		}
	}
	for key, value := range pod.NodeSelector {
		assume(key, value)
	}
	for _, term := range podspec.NodeTerms(pod) {
		for _, r := range term.MatchExpressions {
			switch {
			case r.Operator == corev1.NodeSelectorOpIn && len(r.Values) > 0:
				assume(r.Key, r.Values[0])
			case r.Operator == corev1.NodeSelectorOpExists, r.Operator == corev1.NodeSelectorOpLt:
				assume(r.Key, "0")
			case r.Operator == corev1.NodeSelectorOpGt:
				assume(r.Key, "999999999")
			}
		}
	}
	if len(assumed) == 0 {
		return n.Node.Node
	}
	maps.Copy(assumed, n.Labels)
	return &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: n.Name, Labels: assumed}}
}
