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
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/yaml"
)

// Pod is a pod, or a pod template, of the user's.
type Pod struct {
	// Source names the pod in messages, as in "Job train (jobs.yaml)".
	Source    string
	Spec      corev1.PodSpec
	namespace string
}

// Manifests holds the user's pods, and the claims that they may name.
type Manifests struct {
	Pods       []Pod
	claims     map[claimName][]claim
	claimCount int
}

// Add reads the claims in a stream of YAML or JSON, and the pods in objects of any kind. It returns how many of both
// it found. The stream must come from decode.TextWithin, which enforces the limits on its size.
func (m *Manifests) Add(file string, stream []byte) (int, error) {
	before := len(m.Pods) + m.claimCount
	for documents, n := utilyaml.NewYAMLReader(bufio.NewReader(bytes.NewReader(stream))), 1; ; n++ {
		text, err := documents.Read()
		if errors.Is(err, io.EOF) {
			return len(m.Pods) + m.claimCount - before, nil
		}
		var document any
		if err == nil {
			err = yaml.Unmarshal(text, &document)
		}
		if err == nil {
			err = m.find(document, file, nil)
		}
		if err != nil {
			return 0, fmt.Errorf("%s: document %d: %s; pass plain manifests, and render any templates first",
				file, n, strings.Join(strings.Fields(err.Error()), " "))
		}
	}
}

// find treats any mapping that has a list of containers as a pod, so it need not know which kinds hold pods.
func (m *Manifests) find(value any, file string, owner *unstructured.Unstructured) error {
	children, _ := value.([]any)
	if fields, is := value.(map[string]any); is {
		if object := (unstructured.Unstructured{Object: fields}); owner == nil && object.GetKind() != "" && !object.IsList() {
			if owner = &object; object.GetKind() == claimKind || object.GetKind() == templateKind {
				return m.addClaim(object)
			}
		}
		if _, isPod := fields["containers"].([]any); isPod && owner != nil {
			name := strings.TrimSpace(owner.GetKind() + " " + owner.GetName() + owner.GetGenerateName())
			pod := Pod{Source: name + " (" + file + ")", namespace: owner.GetNamespace()}
			err := convert(fields, &pod.Spec)
			m.Pods = append(m.Pods, pod)
			return err
		}
		for _, key := range slices.Sorted(maps.Keys(fields)) {
			children = append(children, fields[key])
		}
	}
	for _, child := range children {
		if err := m.find(child, file, owner); err != nil {
			return err
		}
	}
	return nil
}

func convert(value, into any) error {
	text, _ := json.Marshal(value) // It came from JSON.
	return json.Unmarshal(text, into)
}
