package cli

import (
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	corev1 "k8s.io/api/core/v1"

	"github.com/gpuloom/gpuloom/internal/cluster"
	"github.com/gpuloom/gpuloom/internal/cluster/nodes"
	"github.com/gpuloom/gpuloom/internal/input/decode"
	"github.com/gpuloom/gpuloom/internal/input/limit"
	"github.com/gpuloom/gpuloom/internal/tool/check"
)

// nodeSource is where check and init get their nodes.
type nodeSource struct {
	file         string
	live         bool
	cluster      *cluster.Flags
	clusterFlags *pflag.FlagSet
}

func addNodeSource(cmd *cobra.Command) *nodeSource {
	s := &nodeSource{clusterFlags: pflag.NewFlagSet("", pflag.ContinueOnError)}
	cmd.Flags().StringVar(&s.file, "nodes", "", "a `FILE` from 'kubectl get nodes -o yaml', or -")
	cmd.Flags().BoolVar(&s.live, "cluster", false, "read the kubeconfig's cluster")
	s.cluster = cluster.AddFlags(s.clusterFlags)
	cmd.Flags().AddFlagSet(s.clusterFlags)
	return s
}

func (s *nodeSource) validate(cmd *cobra.Command) (err error) {
	switch {
	case cmd.Flags().Changed("nodes") && s.file == "":
		return wrongUsage("--nodes is empty; name a file, or - for standard input")
	case s.file != "" && s.live:
		return wrongUsage("--nodes and --cluster both give the nodes; pass one")
	}
	s.clusterFlags.VisitAll(func(flag *pflag.Flag) {
		if flag.Changed && !s.live {
			err = wrongUsage("--%s has no effect without --cluster; add that", flag.Name)
		}
	})
	return err
}

// readFile returns no nodes if no file was named.
func (s *nodeSource) readFile(cmd *cobra.Command) ([]*corev1.Node, error) {
	switch s.file {
	case "":
		return nil, nil
	case "-":
		return nodes.Read("stdin", cmd.InOrStdin())
	}
	file, err := os.Open(s.file)
	if err != nil {
		return nil, fmt.Errorf("%w; make a listing with `kubectl get nodes -o yaml`", err)
	}
	defer file.Close()
	return nodes.Read(s.file, file)
}

// readWorkloadPods reads all paths before it parses any, so that too much is refused at once.
func readWorkloadPods(cmd *cobra.Command, paths []string) (pods []check.Pod, err error) {
	budget, files := limit.Workloads.Budget(), make([][]workloadFile, len(paths))
	for i, path := range paths {
		if files[i], err = readWorkloadFiles(cmd, budget, path); err != nil {
			return nil, err
		}
	}
	for i, path := range paths {
		before := len(pods)
		for _, file := range files[i] {
			more, err := check.ReadPods(file.name, bytes.NewReader(file.text))
			if err != nil {
				return nil, err
			}
			pods = append(pods, more...)
		}
		if len(pods) == before {
			return nil, fmt.Errorf("%s: holds no pod or pod template; give --workloads manifests such as Jobs or Deployments", path)
		}
	}
	return pods, nil
}

type workloadFile struct {
	name string
	text []byte
}

// readWorkloadFiles reads a file, standard input, or the manifests anywhere below a directory.
func readWorkloadFiles(cmd *cobra.Command, budget *limit.Budget, path string) ([]workloadFile, error) {
	var files []workloadFile
	read := func(name string, r io.Reader) error {
		text, err := decode.ReadText(budget, r)
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		files = append(files, workloadFile{name, text})
		return nil
	}
	readFile := func(name string) error {
		file, err := os.Open(name)
		if err != nil {
			return fmt.Errorf("%w; give --workloads a manifest, or a directory of them", err)
		}
		defer file.Close()
		return read(name, file)
	}
	info, err := os.Stat(path)
	switch {
	case path == "-":
		err = read("stdin", cmd.InOrStdin())
	case err != nil || !info.IsDir():
		err = readFile(path)
	default:
		err = fs.WalkDir(os.DirFS(path), ".", func(name string, entry fs.DirEntry, err error) error {
			switch {
			case err != nil:
				return err
			case entry.IsDir() && name != "." && strings.HasPrefix(entry.Name(), "."):
				return fs.SkipDir
			case entry.IsDir() || !slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(name))):
				return nil
			}
			return readFile(filepath.Join(path, name))
		})
	}
	return files, err
}
