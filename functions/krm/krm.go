// Package krm is gpuloom as a KRM function, for kustomize and kpt.
package krm

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"

	"sigs.k8s.io/kustomize/kyaml/kio"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/gpuloom/gpuloom/generator"
	"github.com/gpuloom/gpuloom/internal/input/decode"
	"github.com/gpuloom/gpuloom/internal/input/limit"
	"github.com/gpuloom/gpuloom/internal/input/problem"
	"github.com/gpuloom/gpuloom/internal/model/lists"
)

// Run reads a ResourceList whose functionConfig is a GPUStack, and writes it back with the stack's
// objects in place of any from an earlier run. Faults go in the list's results and in the returned
// error. Warnings go in the results and also to stderr, because kustomize never shows results.
func Run(stdin io.Reader, stdout, stderr io.Writer) (err error) {
	defer func() {
		// kyaml panics on a list where it expects a mapping.
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the ResourceList holds something that is no Kubernetes object (%v); check its items", cause)
		}
	}()
	input, err := limit.Function.Budget().ReadAll(stdin)
	if err != nil {
		return fmt.Errorf("standard input: %w", err)
	}
	list := &kio.ByteReadWriter{Reader: bytes.NewReader(decode.Plain(input)), OmitReaderAnnotations: true}
	items, err := list.Read()
	if err != nil {
		return fmt.Errorf("standard input is not a ResourceList: %w", err)
	}
	if list.WrappingKind != kio.ResourceListKind {
		return errors.New("with no arguments gpuloom is a KRM function, and standard input is not a ResourceList; " +
			"to render a spec, run 'gpuloom render'")
	}

	manifests, warnings, failed := render(list.FunctionConfig)
	if failed == nil {
		switch replaced, dropped, err := replace(items, manifests, list.FunctionConfig); {
		case err != nil:
			failed = problem.List{{File: sourceOf(list.FunctionConfig), Message: err.Error()}}
		case dropped != nil:
			items, warnings = replaced, append(warnings, problem.Problem{File: sourceOf(list.FunctionConfig), Message: removalWarning(dropped)})
		default:
			items = replaced
		}
	}
	for _, warning := range warnings {
		if _, err := fmt.Fprintln(stderr, "warning:", warning); err != nil {
			return err
		}
	}
	if list.Results, err = results(warnings, failed); err != nil {
		return err
	}
	if err := write(stdout, list, items); err != nil || failed == nil {
		return err
	}
	return failed
}

func render(config *yaml.RNode) (manifests generator.Manifests, warnings, failed problem.List) {
	if config.IsNilOrEmpty() {
		return nil, nil, problem.List{{Message: "the ResourceList has no functionConfig; give the function a GPUStack"}}
	}
	text, err := config.String()
	if err != nil {
		return nil, nil, withoutLines(err)
	}
	stack, err := generator.Parse(sourceOf(config), []byte(text))
	if err != nil {
		return nil, nil, withoutLines(err)
	}
	if manifests, err = generator.Render(stack); err != nil {
		return nil, nil, withoutLines(err)
	}
	return manifests, withoutLines(stack.Warnings()...), nil
}

// withoutLines drops the line numbers. kustomize and kpt rewrite the spec before passing it
// on, so the numbers would not match the user's file.
func withoutLines(errs ...error) problem.List {
	problems := slices.Concat(lists.Map(errs, problem.From)...)
	for i := range problems {
		problems[i].Line = 0
	}
	return problems
}

type result struct {
	Message  string       `yaml:"message"`
	Severity string       `yaml:"severity"`
	Field    *resultField `yaml:"field,omitempty"`
}

type resultField struct {
	Path string `yaml:"path"`
}

func results(warnings, failed problem.List) (*yaml.RNode, error) {
	var all []result
	add := func(severity string, problems problem.List) {
		for _, p := range problems {
			r := result{Message: p.Message, Severity: severity}
			if p.Field != "" {
				r.Field = &resultField{p.Field}
			}
			all = append(all, r)
		}
	}
	add("error", failed)
	add("warning", warnings)
	if all == nil {
		return nil, nil
	}
	var node yaml.Node
	err := node.Encode(all)
	return yaml.NewRNode(&node), err
}
