package check

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/yaml"

	"github.com/gpuloom/gpuloom/internal/cluster/placement"
	"github.com/gpuloom/gpuloom/internal/model"
	"github.com/gpuloom/gpuloom/internal/model/lists"
	"github.com/gpuloom/gpuloom/internal/model/names"
	"github.com/gpuloom/gpuloom/internal/model/podspec"
)

// Pod is a pod, or a pod template, of the user's.
type Pod struct {
	// Source names the pod in messages, as in "Job train (jobs.yaml)".
	Source string
	Spec   corev1.PodSpec
}

// AppendPods adds the pods in a stream of YAML or JSON, in objects of any kind. The stream
// must come from decode.TextWithin, which enforces the limits on its size.
func AppendPods(pods []Pod, file string, stream []byte) ([]Pod, error) {
	for documents, n := utilyaml.NewYAMLReader(bufio.NewReader(bytes.NewReader(stream))), 1; ; n++ {
		text, err := documents.Read()
		if errors.Is(err, io.EOF) {
			return pods, nil
		}
		var document any
		if err == nil {
			err = yaml.Unmarshal(text, &document)
		}
		if err == nil {
			err = findPods(document, file, "", &pods)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: document %d: %s; pass plain manifests, and render any templates first",
				file, n, strings.Join(strings.Fields(err.Error()), " "))
		}
	}
}

// findPods treats any mapping that has a list of containers as a pod, so it need not know which kinds hold pods.
func findPods(value any, file, owner string, pods *[]Pod) error {
	children, _ := value.([]any)
	if fields, is := value.(map[string]any); is {
		if object := (unstructured.Unstructured{Object: fields}); owner == "" && object.GetKind() != "" && !object.IsList() {
			owner = strings.TrimSpace(object.GetKind() + " " + object.GetName() + object.GetGenerateName())
		}
		if _, isPod := fields["containers"].([]any); isPod && owner != "" {
			pod := Pod{Source: owner + " (" + file + ")"}
			text, _ := json.Marshal(fields) // It came from JSON.
			err := json.Unmarshal(text, &pod.Spec)
			*pods = append(*pods, pod)
			return err
		}
		for _, key := range slices.Sorted(maps.Keys(fields)) {
			children = append(children, fields[key])
		}
	}
	for _, child := range children {
		if err := findPods(child, file, owner, pods); err != nil {
			return err
		}
	}
	return nil
}

// request is a pod's demand for one GPU resource.
type request struct {
	Pod
	place    *placement.Pod
	resource corev1.ResourceName
	// offering are the nodes that will offer the resource, and selected are those of them that the pod's selectors allow.
	offering, selected []*node
}

func (f *forecast) requests() []request {
	var all []request
	for _, pod := range f.Pods {
		place, requests := placement.Of(&pod.Spec), requestsOf(&pod.Spec)
		for _, name := range slices.Sorted(maps.Keys(requests)) {
			if amount := requests[name]; !isGPU(name) || amount.IsZero() {
				continue
			}
			r := request{Pod: pod, place: place, resource: name, offering: lists.Where(f.nodes, func(n *node) bool { return n.offers(name) })}
			r.selected = lists.Where(r.offering, func(n *node) bool { return place.Selects(withLaterLabels(n, &pod.Spec)) })
			all = append(all, r)
		}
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
