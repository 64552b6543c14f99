// Command runtime is a stand-in for NVIDIA's container runtime. It wraps runc, and mounts the host's NVML and
// nvidia-smi in a container whose NVIDIA_VISIBLE_DEVICES asks for GPUs.
//
// Unlike the real one it adds no device nodes, so an unprivileged container has only those that the plugin passed.
package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// driverFiles gives, for each path in the container, where the tested hosts keep the file.
var driverFiles = map[string][]string{
	"/usr/bin/nvidia-smi": {"/usr/local/bin/nvidia-smi", "/usr/bin/nvidia-smi"},
	"/usr/lib/libnvidia-ml.so.1": {"/usr/local/glibc/usr/lib/libnvidia-ml.so.1", "/usr/local/lib/libnvidia-ml.so.1", "/usr/lib64/libnvidia-ml.so.1",
		"/usr/lib/x86_64-linux-gnu/libnvidia-ml.so.1"},
}

type mount struct {
	Destination string   `json:"destination"`
	Type        string   `json:"type"`
	Source      string   `json:"source"`
	Options     []string `json:"options"`
}

func main() {
	// Of the commands that containerd sends, only create has a bundle.
	if i := slices.Index(os.Args, "--bundle"); i >= 0 {
		if err := inject(filepath.Join(os.Args[i+1], "config.json")); err != nil {
			log.Fatal(err)
		}
	}
	runc, err := exec.LookPath("runc")
	if err != nil {
		log.Fatal(err)
	}
	log.Fatal(syscall.Exec(runc, append([]string{runc}, os.Args[1:]...), os.Environ()))
}

func inject(configPath string) error {
	data, err := os.ReadFile(configPath)
	if err != nil {
		return err
	}
	var whole map[string]json.RawMessage
	var config struct {
		Process struct{ Env []string }
		Mounts  []mount
	}
	if err := errors.Join(json.Unmarshal(data, &whole), json.Unmarshal(data, &config)); err != nil {
		return err
	}
	if !asksForGPUs(config.Process.Env) {
		return nil
	}
	// The real one, too, fails the container, so a pod that waits for the driver must not ask.
	if !exists("/dev/nvidiactl") {
		return errors.New("the container asks for GPUs, but the driver is not loaded")
	}
	for destination, places := range driverFiles {
		i := slices.IndexFunc(places, exists)
		if i < 0 {
			return fmt.Errorf("the host has none of %v", places)
		}
		config.Mounts = append(config.Mounts, mount{destination, "bind", places[i], []string{"bind", "ro"}})
	}
	if whole["mounts"], err = json.Marshal(config.Mounts); err != nil {
		return err
	}
	if data, err = json.Marshal(whole); err != nil {
		return err
	}
	return os.WriteFile(configPath, data, 0o600)
}

func asksForGPUs(env []string) bool {
	for _, variable := range slices.Backward(env) {
		if devices, ok := strings.CutPrefix(variable, "NVIDIA_VISIBLE_DEVICES="); ok {
			return devices != "" && devices != "void"
		}
	}
	return false
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
