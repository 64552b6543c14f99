package scripts

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/gpuloom/gpuloom/e2e/internal/stack"
)

func TestTheExporterGetsALoaderCacheOnlyIfItLacksOne(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		listing   string
		ldconfigs int
	}{
		"no cache":          {"", 2},
		"a toolkit's cache": {"libdcgm.so.4 (libc6,x86-64) => /usr/lib/libdcgm.so.4\n", 1},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			container := newNode(t).Pod(stack.Example(t, "gke"), "nvidia-dcgm-exporter-host-plugin").Container("nvidia-dcgm-exporter")
			ldconfig := container.Image.Stub("/sbin/ldconfig", reply{Output: c.listing})
			exporter := container.Image.Stub("/usr/bin/dcgm-exporter", reply{})
			requireSuccess(t, container.Run())
			assert.Len(t, ldconfig.Calls(), c.ldconfigs)
			assert.Contains(t, onlyCall(t, exporter).Env, "LD_LIBRARY_PATH=/usr/local/nvidia/lib64")
		})
	}
}
