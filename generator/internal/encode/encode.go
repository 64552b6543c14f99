// Package encode writes objects and configuration files as YAML.
package encode

import (
	"bytes"
	"fmt"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/gpuloom/gpuloom/generator/internal/kube"
)

// Object returns an object as one YAML document, with sorted keys.
func Object(object kube.Object) ([]byte, error) {
	if crd, is := object.(*kube.CRD); is {
		head, err := Object(&crd.PartialObjectMetadata)
		return append(head, crd.Spec...), err
	}
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object)
	if err != nil {
		return nil, fmt.Errorf("encoding %s %s: %w", kube.Kind(object), object.GetName(), err)
	}
	// A zero status would make every later apply report a change.
	delete(fields, "status")
	if spec, is := fields["spec"].(map[string]any); is && len(spec) == 0 {
		delete(fields, "spec")
	}
	return marshal(fields)
}

// Config returns a program's configuration file, from a struct of plain values.
func Config(config any) string {
	text, err := marshal(config)
	if err != nil {
		panic(fmt.Sprintf("encoding %T: %v", config, err))
	}
	return string(text)
}

func marshal(value any) ([]byte, error) {
	var text bytes.Buffer
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	encoder.CompactSeqIndent()
	if err := encoder.Encode(value); err != nil {
		return nil, err
	}
	err := encoder.Close()
	return text.Bytes(), err
}
