package diff

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gpuloom/gpuloom/internal/dev/stacktest"
	"github.com/gpuloom/gpuloom/internal/render"
	"github.com/gpuloom/gpuloom/internal/render/rendered"
)

func load(t *testing.T, spec string) render.Stack {
	stack, err := render.Load("gpuloom.yaml", stacktest.Spec(spec))
	require.NoError(t, err)
	return stack
}

// objectsOf is a stack as it is read from rendered output.
func objectsOf(stack render.Stack) render.Stack { return render.Stack{Stack: stack.Stack} }

// edited is a spec's output after an overlay has replaced some text.
func edited(t *testing.T, spec, from, to string) render.Stack {
	output := stacktest.Render(t, spec).YAML()
	require.Contains(t, string(output), from)
	objects, err := rendered.Read(bytes.ReplaceAll(output, []byte(from), []byte(to)))
	require.NoError(t, err)
	return render.Stack{Stack: objects}
}

// patch ends a spec with one JSON patch to a DaemonSet's pod.
func patch(daemonSet, op, path, value string) string {
	return fmt.Sprintf(`, patches: [{target: {kind: DaemonSet, name: %s}, patch: "[{op: %s, path: /spec/template/spec/%s, value: %s}]"}]`, daemonSet, op, path, value)
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// between is the text of a report, on one line.
func between(before, after render.Stack) string { return oneLine(Compare(before, after).Text("")) }
