// Package limits shows that input past each stated limit is refused before it costs much, and that real use is well below them.
package limits

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gpuloom/gpuloom/e2e/internal/project"
)

// call is one run of gpuloom.
type call struct {
	args  string
	stdin io.Reader
	dir   string
}

func run(args, stdin string) call { return call{args: args, stdin: strings.NewReader(stdin)} }

// capped has the kernel enforce seconds of CPU time, which other load does not use up, and MiB of memory.
func (c call) capped(t testing.TB, seconds, mebibytes int) (state *os.ProcessState, stderr string) {
	caps := []string{fmt.Sprint("--cpu=", seconds), fmt.Sprint("--data=", mebibytes<<20), project.Program(t, "gpuloom")}
	command := exec.Command("prlimit", append(caps, strings.Fields(c.args)...)...)
	var messages bytes.Buffer
	command.Stdin, command.Stderr, command.Dir = c.stdin, &messages, c.dir
	command.Env = []string{"HOME=" + t.TempDir(), "GOMAXPROCS=2"}
	require.NoError(t, command.Start())
	_ = command.Wait() // The caller judges the exit status.
	return command.ProcessState, fmt.Sprintf("%.600s", &messages)
}

func refused(t *testing.T, seconds, mebibytes int, name string, c call, want string) {
	t.Run(name, func(t *testing.T) {
		state, stderr := c.capped(t, seconds, mebibytes)
		t.Logf("%s of CPU time: %.300s", state.UserTime()+state.SystemTime(), stderr)
		assert.Equal(t, 1, state.ExitCode())
		assert.Contains(t, stderr, want)
	})
}

var (
	// aliases double and double again, and longAliases repeat one long text, which a parser's own guard lets pass.
	aliases     = "a0: &a0 [x]\n" + repeat(40, "a%[2]d: &a%[2]d [*a%[1]d, *a%[1]d, *a%[1]d, *a%[1]d]\n")
	longAliases = "a: &a " + strings.Repeat("x", 1<<19) + "\nb: [" + strings.Repeat("*a, ", 20_000) + "]\n"
	// smallAliases are harmless, but not in document after document.
	smallAliases = "a: &a [" + strings.Repeat("x, ", 1000) + "]\nb: [" + strings.Repeat("*a, ", 50) + "]\n"
)

func TestSpecPastALimit(t *testing.T) {
	refused := func(name string, c call, want string) { refused(t, 1, 100, name, c, want) }
	for _, command := range []string{"render", "check", "host", "images", "lock", "doctor"} {
		refused("endless for "+command, run(command+" /dev/zero", ""), "limit of 1 MiB")
	}
	refused("large", run("render -", head+filler(32)), "limit of 1 MiB")
	refused("tiny items", run("render -", head+"  osVersions: ["+strings.Repeat("a,", 500_000)+"]\n"), "limit of 50,000 keys and list items")
	refused("nested lists", run("render -", head+"  osVersions: ["+strings.Repeat(strings.Repeat("[", 500)+strings.Repeat("]", 500)+",", 1000)+"]\n"), "limit of 50,000 keys and list items")
	refused("aliases", run("render -", aliases), "expand past the size limit of 4 MiB")
	refused("patch aliases", run("render -", head+fmt.Sprintf("  patches: [{patch: %q}]\n", aliases)), "expand past the size limit of 4 MiB")
	refused("one key again and again", run("render -", head+fmt.Sprintf("  patches: [{target: {kind: Role}, patch: %q}]\n", "- op: add\n"+strings.Repeat("  a: b\n", 4_000))), `"a" is repeated`)
	refused("pools", run("render -", head+"  pools:\n"+repeat(2_000, "  - {name: p%d, values: [v%d]}\n")), "limit of 256 pool values")
	refused("in the function", run("", "kind: ResourceList\nitems: []\nfunctionConfig:\n  "+strings.ReplaceAll(aliases, "\n", "\n  ")), "expand past the size limit of 4 MiB")

	application := t.TempDir()
	require.NoError(t, os.Symlink("/dev/zero", filepath.Join(application, "gpuloom.yaml")))
	refused("under Argo CD", call{args: "argocd generate", dir: application}, "limit of 1 MiB")
}

func TestSmallSpecOfAHugeStack(t *testing.T) {
	kernels := strings.Replace(head, "rhel\n  nvidia: {}", "ubuntu\n  nvidia: {driver: {kernels: ["+repeat(2_000, "6.8.0-%[1]d-generic, ")+"]}}", 1)
	refused(t, 2, 400, "kernels in every pool", run("render -", kernels+"  pools:\n"+repeat(250, "  - {name: p%[1]d, runtime: crio}\n")), "limit of 10,000 drivers")
	tolerations := head + "  tolerations:\n" + repeat(5_000, "  - {key: example.com/taint-%[1]d, operator: Exists}\n")
	// Only rendering shows the size of this one, so it takes as long as the largest stack.
	refused(t, 4, 400, "tolerations in every pool", run("render -", tolerations+"  pools:\n"+repeat(250, "  - {name: p%[1]d, nvidia: {driver: {version: 580.1.%[1]d}}}\n")), "for rendered output")
}

func TestManifestsPastALimit(t *testing.T) {
	refused := func(name string, c call, want string) { refused(t, 2, 400, name, c, want) }
	spec := project.Path(t, "examples", "rhel")
	const bytes, aliased = "limit of 64 MiB", "expand past the size limit of 16 MiB"
	tiny, half := file(t, tinyItems(7_500_000)), file(t, generated+tinyItems(1_900_000))
	fatFiles, tinyFiles := directory(t, 70, generated+object+filler(1)), directory(t, 40, generated+tinyItems(100_000))
	manyFiles := directory(t, 20_001, generated)

	for name, c := range map[string]struct{ args, items string }{
		"diff OLD":  {"diff %s " + spec, "limit of 3,000,000 keys and list items"},
		"diff NEW":  {"diff " + half + " %s", "limit of 3,000,000 keys and list items"},
		"workloads": {"check " + spec + " --workloads %s", "limit of 2,000,000 keys and list items"},
	} {
		with := func(path string) string { return fmt.Sprintf(c.args, path) }
		refused(name+"/zeros", run(with("/dev/zero"), ""), bytes)
		refused(name+"/FIFO", run(with(endlessPipe(t, object+"---\n")), ""), c.items)
		refused(name+"/standard input", call{args: with("-"), stdin: endless("# filler\n")}, bytes)
		refused(name+"/byte-order marks", call{args: with("-"), stdin: endless("\uFEFF")}, bytes)
		refused(name+"/tiny items", run(with(tiny), ""), c.items)
		refused(name+"/huge file in a directory", run(with(filepath.Dir(hugeFile(t, generated))), ""), bytes)
		refused(name+"/bytes over many files", run(with(fatFiles), ""), bytes)
		refused(name+"/items over many files", run(with(tinyFiles), ""), c.items)
		refused(name+"/files", run(with(manyFiles), ""), "limit of 20,000 files")
		refused(name+"/aliases", run(with("-"), object+aliases), aliased)
		refused(name+"/long aliases", run(with("-"), object+longAliases), aliased)
		refused(name+"/aliases over many files", run(with(directory(t, 200, generated+object+smallAliases)), ""), aliased)
	}
	refused("workloads/many flags", run("check "+spec+" --workloads "+half+" --workloads "+half, ""), "limit of 2,000,000 keys and list items")
	refused("function/zeros", call{stdin: endless("\x00")}, bytes)
	refused("function/endless items", call{stdin: io.MultiReader(strings.NewReader(functionHead), endless(asItem(object)))}, "limit of 2,000,000 keys and list items")
	refused("import/zeros", run("import --profile rhel /dev/zero", ""), "limit of 1 MiB")
	refused("import/many files", run("import --profile rhel"+strings.Repeat(" "+file(t, filler(1)), 1000), ""), "limit of 16 MiB")
	refused("import/aliases", run("import --profile rhel -", longAliases), "expand past the size limit of 4 MiB")
}

func TestNodesPastALimit(t *testing.T) {
	check := "check " + project.Path(t, "examples", "rhel") + " --nodes -"
	labels := repeat(60, "      example.com/label-%d: value-%d\n")
	yamlNodes := "apiVersion: v1\nitems:\n" + repeat(12_000, "- apiVersion: v1\n  kind: Node\n  metadata:\n    name: n%d-%d\n    labels:\n"+labels) + "kind: List\n"
	jsonNode := `{"kind": "Node", "metadata": {"name": "n%d-%d", "labels": {` + repeat(60, `"example.com/label-%d": "value-%d", `) + `"a": "b"}}}`
	jsonNodes := `{"apiVersion": "v1", "items": [` + strings.TrimSuffix(repeat(12_000, jsonNode+",\n"), ",\n") + `], "kind": "List"}`
	refused(t, 1, 100, "YAML", run(check, yamlNodes), "limit of 10,000 nodes")
	refused(t, 1, 100, "JSON", run(check, jsonNodes), "limit of 10,000 nodes")

	refused := func(name string, c call, want string) { refused(t, 2, 200, name, c, want) }
	const node = "kind: Node\nmetadata:\n  name: a\n  labels:\n"
	refused("zeros", run("init --nodes /dev/zero", ""), "4 MiB")
	refused("huge file", run("init --nodes "+hugeFile(t, node), ""), "limit of 384 MiB")
	refused("large nodes", call{args: check, stdin: endless(node + filler(1) + "---\n")}, "limit of 384 MiB")
	refused("separators", call{args: check, stdin: endless("---\n")}, "limit of 15,000,000 keys and list items")
	refused("tiny items", call{args: check, stdin: endless(tinyItems(100_000) + "---\n")}, "limit of 15,000,000 keys and list items")
	refused("labels", run(check, node+repeat(100_000, "    k%d: v%d\n")), "limit of 5,000 keys")
	refused("one label again and again", run(check, node+strings.Repeat("    a: b\n", 4_000)), `"a" is repeated`)
	refused("aliases", run(check, node+longAliases), "expand past the size limit of 16 MiB")
}

func TestAnswerPastALimit(t *testing.T) {
	refused := func(name string, c call, want string) { refused(t, 2, 600, name, c, want) }
	flood := server(t, func() io.Reader { return endless(" ") })
	pages := server(t, func() io.Reader { return strings.NewReader(`{"metadata": {"continue": "more"}, "items": []}`) })
	refused("kubeconfig", run("init --cluster --kubeconfig /dev/zero", ""), "limit of 16 MiB")
	refused("cluster", run("init --cluster --kubeconfig "+kubeconfig(t, flood), ""), "limit of 128 MiB")
	refused("pages", run("init --cluster --kubeconfig "+kubeconfig(t, pages), ""), "limit of 500,000 objects")
	refused("registry", run("lock - --insecure", head+"  images: {registry: '"+flood+"'}\n"), "limit of 8 MiB")
}

func TestRenderReadsLittleOfWhatIsInItsDirectory(t *testing.T) {
	for name, start := range map[string]string{"yours": "kind: Mine\n", "stale": generated} {
		t.Run(name, func(t *testing.T) {
			huge := hugeFile(t, start)
			state, stderr := run("render - -o "+filepath.Dir(huge), head).capped(t, 1, 100)
			assert.Zero(t, state.ExitCode(), stderr)
			_, err := os.Stat(huge)
			assert.Equal(t, start == generated, os.IsNotExist(err))
		})
	}
}
