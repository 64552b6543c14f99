package node

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os/exec"
	"strings"
	"testing"
	"text/template"
	"time"

	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	cri "k8s.io/cri-api/pkg/apis/runtime/v1"

	"github.com/gpuloom/gpuloom/e2e/internal/project"
)

// The versions of containerd that install.sh provides.
const (
	containerd16     = "" // Debian's, which has no CDI.
	containerd17     = "1.7.36"
	containerd234    = "2.3.4"
	containerdNewest = "2.4.3"
)

const (
	containerdConfig = "/etc/containerd/config.toml"
	containerdSocket = "/run/containerd/containerd.sock"
	nvidiaDropIn     = "/etc/containerd/conf.d/99-nvidia.toml"
)

// containerdSetup is a host's containerd, before any pod has touched it.
type containerdSetup struct {
	Release string
	// Version is that of the configuration. The default is 2.
	Version int
	// RuncImported puts runc's options in a file that the main one imports.
	RuncImported bool
	// SystemdCgroup is only for hosts that start no container, since none has systemd.
	SystemdCgroup bool
}

// installContainerd uses the shim and ctr of 2.3.4 with every containerd but Debian's.
func (l layout) installContainerd(root tree) {
	t := root.t
	for _, name := range []string{"containerd", "containerd-shim-runc-v2", "ctr"} {
		program := unpacked(t, "usr/bin/"+name)
		if release := l.containerd.Release; name == "containerd" && release != containerd16 {
			program = cached(t, "containerd", release+"/"+name)
		} else if release != containerd16 {
			program = cached(t, "containerd", containerd234+"/"+name)
		}
		root.installLibraries(program)
		root.link(program, "/usr/bin/"+name)
	}
	root.installLibraries(unpacked(t, "usr/sbin/runc"))
	root.link(unpacked(t, "usr/lib/cni"), "/opt/cni/bin")
	root.write(containerdConfig, l.containerdFile(t, "containerd.toml"))
	if l.containerd.RuncImported {
		root.write("/etc/containerd/runc.toml", l.containerdFile(t, "imported"))
	}
}

func (l layout) containerdFile(t *testing.T, name string) []byte {
	values := struct {
		containerdSetup
		SandboxImage, CNIConfig, DefaultRuntime, NVIDIARuntime string
	}{l.containerd, sandboxImage, testdata(t, "cni"), cmp.Or(l.defaultRuntime, "runc"), ""}
	values.Version = cmp.Or(values.Version, 2)
	if !l.lacksToolkit {
		values.NVIDIARuntime = l.nvidiaRuntime()
	}
	var text bytes.Buffer
	require.NoError(t, template.Must(template.ParseFiles(testdata(t, "containerd.toml"))).ExecuteTemplate(&text, name, values))
	return text.Bytes()
}

func testdata(t *testing.T, name string) string {
	return project.Path(t, "e2e", "node", "testdata", name)
}

// startContainerd starts it as a service, which is started again whenever it ends.
func (h *host) startContainerd(args ...string) {
	h.containerd = h.startService("containerd", "/usr/bin/containerd", args...)
	h.awaitRuntime()
}

func (h *host) awaitRuntime() runtimeSettings {
	h.t.Helper()
	var settings runtimeSettings
	h.await("containerd to serve the CRI", func() (err error) {
		settings, err = h.askRuntime()
		return err
	})
	return settings
}

// runtimeSettings are those that the running containerd reports to a kubelet.
type runtimeSettings struct {
	RestrictOOMScoreAdj, EnableCDI bool
	CNI                            struct{ ConfDir, BinDir string }
	Containerd                     struct {
		DefaultRuntimeName string
		Runtimes           map[string]struct{ Options runcOptions }
	}
}

type runcOptions struct {
	BinaryName                  string
	SystemdCgroup, NoNewKeyring bool
}

func (h *host) askRuntime() (settings runtimeSettings, err error) {
	conn, err := grpc.NewClient("unix://"+h.socket, grpc.WithTransportCredentials(insecure.NewCredentials()))
	require.NoError(h.t, err)
	defer conn.Close() //nolint:errcheck // It is only read.
	ctx, cancel := context.WithTimeout(context.Background(), 30*time.Second)
	defer cancel()
	status, err := cri.NewRuntimeServiceClient(conn).Status(ctx, &cri.StatusRequest{Verbose: true})
	if err != nil {
		return settings, err
	}
	return settings, json.NewDecoder(strings.NewReader(status.Info["config"])).Decode(&settings)
}

func (h *host) ctr(args ...string) error {
	cmd := exec.CommandContext(h.t.Context(), "/usr/bin/ctr", append([]string{"--namespace=k8s.io"}, args...)...)
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("ctr %v: %w: %s", args, err, output)
	}
	return nil
}
