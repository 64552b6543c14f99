package limits

import (
	"fmt"
	"log"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/gpuloom/gpuloom/e2e/internal/project"
)

// BenchmarkLimits gives the figures of docs/limits.md.
func BenchmarkLimits(b *testing.B) {
	spec := file(b, head)
	check := "check " + spec
	keys := func(count int) string { return object + "map:\n" + repeat(count, "  k%[1]d: a\n") }
	loads := realUse(b)
	// A tenth, and then just under the limit.
	for _, n := range []int{1, 10} {
		add := func(name string, c func() call) { loads = append(loads, load{fmt.Sprintf("%s at %d0%%", name, n), c}) }
		add("spec of tiny items", func() call { return run("render -", head+"  osVersions: ["+strings.Repeat("'9',", n*4_990)+"]\n") })
		add("function with CRDs", func() call { return run("", functionHead+copies(n*115/10, asItem(crd), "")) })
		add("function with tiny objects", func() call { return run("", functionHead+strings.Repeat("- kind: A\n", n*99_900)) })
		add("function with one list", func() call { return run("", functionHead+asItem(tinyItems(n*199_900))) })
		add("function with one map", func() call { return run("", functionHead+asItem(keys(n*199_900))) })
		add("diff of workloads", func() call { return run("diff - "+spec, copies(n*1_410, deployment, "---\n")) })
		add("diff of one list", func() call { return run("diff - "+spec, tinyItems(n*299_900)) })
		add("diff of one map", func() call { return run("diff - "+spec, keys(n*299_900)) })
		add("workloads in a list", func() call { return run(check+" --workloads -", list(n*990, deployment)) })
		add("workloads in files", func() call { return run(check+" --workloads "+directory(b, n*2_000, object), "") })
		add("workloads of one list", func() call { return run(check+" --workloads -", tinyItems(n*199_900)) })
		add("workloads of one map", func() call { return run(check+" --workloads -", keys(n*199_900)) })
		add("nodes", func() call { return run(check+" --nodes -", list(n*1_000, node)) })
		add("nodes as JSON", func() call {
			text, err := yaml.YAMLToJSON([]byte(node))
			require.NoError(b, err)
			return run(check+" --nodes -", copies(n*1_000, string(text), "\n"))
		})
	}
	for _, l := range loads {
		b.Run(l.name, func(b *testing.B) {
			for b.Loop() {
				measure(b, l.call())
			}
		})
	}
}

// launch, as its first argument, has the test binary run a program and print what that used.
// A child inherits its parent's peak memory, so the parent must be a fresh process.
const launch = "launch"

func TestMain(m *testing.M) {
	if len(os.Args) < 3 || os.Args[1] != launch {
		os.Exit(m.Run())
	}
	command := exec.Command(os.Args[2], os.Args[3:]...)
	command.Stdin, command.Stderr = os.Stdin, os.Stderr
	if err := command.Run(); err != nil {
		log.Fatal(err)
	}
	state := command.ProcessState
	fmt.Println((state.UserTime() + state.SystemTime()).Seconds(), state.SysUsage().(*syscall.Rusage).Maxrss>>10)
}

func measure(b *testing.B, c call) {
	command := exec.Command(os.Args[0], append([]string{launch, project.Program(b, "gpuloom")}, strings.Fields(c.args)...)...)
	var stderr strings.Builder
	command.Stdin, command.Stderr = c.stdin, &stderr
	used, err := command.Output()
	require.NoError(b, err, "%.600s", &stderr)
	var seconds, mebibytes float64
	_, err = fmt.Sscan(string(used), &seconds, &mebibytes)
	require.NoError(b, err)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(seconds, "CPU-s")
	b.ReportMetric(mebibytes, "peak-MiB")
}
