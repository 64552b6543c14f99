package stack

import (
	"bufio"
	"bytes"
	"errors"
	"io"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/kubernetes/scheme"
)

// ComponentLabel names the component that an object or pod belongs to.
const ComponentLabel = "app.kubernetes.io/name"

// Object is a rendered Kubernetes object.
type Object interface {
	metav1.Object
	runtime.Object
}

// All returns the stack's objects of one type, as in All[*appsv1.DaemonSet](s).
func All[T Object](s Stack) []T {
	var found []T
	for _, object := range s.Objects {
		if typed, ok := object.(T); ok {
			found = append(found, typed)
		}
	}
	return found
}

// Pods returns, for each workload, a pod made from its template and named after it.
func (s Stack) Pods() []*corev1.Pod {
	var pods []*corev1.Pod
	add := func(owner Object, template corev1.PodTemplateSpec) {
		pod := &corev1.Pod{ObjectMeta: template.ObjectMeta, Spec: template.Spec}
		pod.Name, pod.Namespace = owner.GetName(), owner.GetNamespace()
		pods = append(pods, pod)
	}
	for _, daemonSet := range All[*appsv1.DaemonSet](s) {
		add(daemonSet, daemonSet.Spec.Template)
	}
	for _, deployment := range All[*appsv1.Deployment](s) {
		add(deployment, deployment.Spec.Template)
	}
	return pods
}

func decode(stream []byte) ([]Object, error) {
	var objects []Object
	documents := yaml.NewYAMLReader(bufio.NewReader(bytes.NewReader(stream)))
	for {
		document, err := documents.Read()
		if errors.Is(err, io.EOF) {
			return objects, nil
		}
		if err != nil {
			return nil, err
		}
		data, err := yaml.ToJSON(document)
		if err != nil {
			return nil, err
		}
		if string(data) == "null" { // only comments
			continue
		}
		object, _, err := scheme.Codecs.UniversalDeserializer().Decode(data, nil, nil)
		if runtime.IsNotRegisteredError(err) {
			object, _, err = unstructured.UnstructuredJSONScheme.Decode(data, nil, nil)
		}
		if err != nil {
			return nil, err
		}
		objects = append(objects, object.(Object))
	}
}
