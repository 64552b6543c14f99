// Package rendered reads a stack's output back. Tools that take their facts
// from here stay true after patches.
package rendered

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"go.yaml.in/yaml/v2"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/gpuloom/gpuloom/generator/spec"
	"github.com/gpuloom/gpuloom/internal/model"
	"github.com/gpuloom/gpuloom/internal/model/names"
	"github.com/gpuloom/gpuloom/internal/model/podspec"
)

// Manifest is one object as YAML, without a separator.
type Manifest struct {
	Kind, Name string
	YAML       []byte
}

// Object is any rendered object.
type Object struct {
	metav1.PartialObjectMetadata
	// JSON is the whole object, with sorted keys.
	JSON []byte
}

// Workload is a DaemonSet or a Deployment.
type Workload struct {
	metav1.PartialObjectMetadata
	Spec struct {
		Replicas        *int32                         `json:"replicas,omitempty"`
		Selector        metav1.LabelSelector           `json:"selector"`
		Template        corev1.PodTemplateSpec         `json:"template"`
		UpdateStrategy  appsv1.DaemonSetUpdateStrategy `json:"updateStrategy,omitzero"`
		MinReadySeconds int32                          `json:"minReadySeconds,omitempty"`
	} `json:"spec"`
	// Status is only for a workload that was read from a cluster. A Deployment's conditions have the same fields.
	Status appsv1.DaemonSetStatus `json:"status"`
	// Files holds the text of each file that its pod mounts from the stack's ConfigMaps, by the file's key.
	Files map[string]string `json:"-"`
}

// Component is the name of what one of our workloads does, such as nvidia-driver, whatever its pool and OS.
func (w *Workload) Component() string {
	return cmp.Or(model.ComponentOf(w.Pod()), &model.Component{Name: w.Labels[names.ComponentLabel]}).Name
}

// Pod is the workload's pod.
func (w *Workload) Pod() *corev1.PodSpec { return &w.Spec.Template.Spec }

// Env returns the fixed value of a variable in the first container that has it.
func (w *Workload) Env(name string) string {
	for _, c := range podspec.Containers(w.Pod()) {
		for _, variable := range c.Env {
			if variable.Name == name {
				return variable.Value
			}
		}
	}
	return ""
}

// Stack is a set of rendered objects.
type Stack struct {
	Objects    []Object
	Workloads  []*Workload
	rbac       []*rbacObject
	configMaps map[string]map[string]string
}

// Has reports whether the stack holds an object.
func (s *Stack) Has(kind, name string) bool {
	return slices.ContainsFunc(s.Objects, func(o Object) bool { return o.Kind == kind && o.Name == name })
}

// ErrSpec is how Read refuses a GPUStack, or what was meant to be one.
var ErrSpec = errors.New("found a spec among rendered objects")

// Read parses a stream of YAML documents: render's output, or what decode.TextWithin returns.
// Kubernetes' own reader splits a stream by searching for "---", and silently drops the documents that it misses.
func Read(stream []byte) (*Stack, error) {
	stack := &Stack{configMaps: map[string]map[string]string{}}
	for decoder, n := yaml.NewDecoder(bytes.NewReader(stream)), 1; ; n++ {
		var document any
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			stack.attachFiles()
			return stack, nil
		}
		if err == nil && document != nil {
			err = stack.add(document)
		}
		if err != nil {
			return nil, fmt.Errorf("document %d: %w", n, err)
		}
	}
}

// withTextKeys makes decoded YAML fit for JSON, whose keys can only be strings.
func withTextKeys(value any) any {
	switch value := value.(type) {
	case map[any]any:
		converted := make(map[string]any, len(value))
		for key, item := range value {
			converted[fmt.Sprint(key)] = withTextKeys(item)
		}
		return converted
	case []any:
		for i, item := range value {
			value[i] = withTextKeys(item)
		}
	}
	return value
}

func (s *Stack) add(document any) error {
	text, err := json.Marshal(withTextKeys(document))
	if err != nil {
		return err
	}
	object := Object{JSON: text}
	err = json.Unmarshal(text, &object.PartialObjectMetadata)
	if strings.EqualFold(object.Kind, spec.Kind) || object.APIVersion == spec.APIVersion {
		return ErrSpec
	}
	if err != nil || object.Kind == "" || object.Name == "" {
		return errors.New("not a Kubernetes object with a kind and a name")
	}
	s.Objects = append(s.Objects, object)
	switch object.Kind {
	case "ConfigMap":
		var configMap corev1.ConfigMap
		err = json.Unmarshal(text, &configMap)
		s.configMaps[object.Name] = configMap.Data
	case "Role", "RoleBinding", "ClusterRole", "ClusterRoleBinding":
		s.rbac = append(s.rbac, &rbacObject{})
		err = json.Unmarshal(text, s.rbac[len(s.rbac)-1])
	case "DaemonSet", "Deployment":
		workload := &Workload{}
		s.Workloads = append(s.Workloads, workload)
		err = json.Unmarshal(text, workload)
	}
	return err
}

func (s *Stack) attachFiles() {
	for _, w := range s.Workloads {
		w.Files = map[string]string{}
		for _, volume := range w.Pod().Volumes {
			if volume.ConfigMap == nil {
				continue
			}
			for key, text := range s.configMaps[volume.ConfigMap.Name] {
				if podspec.Shows(volume.ConfigMap, key) {
					w.Files[key] = text
				}
			}
		}
	}
}
