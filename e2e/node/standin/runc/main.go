// Command runc wraps the next runc on PATH, and shows each container the host's /sys and /proc/devices.
//
// On a real node every container sees the same kernel. Here a new mount would show that of the real machine.
package main

import (
	"encoding/json"
	"errors"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

type mount struct {
	Destination string   `json:"destination"`
	Type        string   `json:"type"`
	Source      string   `json:"source"`
	Options     []string `json:"options"`
}

type hook struct {
	Path string   `json:"path"`
	Args []string `json:"args,omitempty"`
	Env  []string `json:"env,omitempty"`
}

func main() {
	// Of the commands that containerd sends, only create has a bundle.
	if i := slices.Index(os.Args, "--bundle"); i >= 0 {
		if err := showFakeKernel(filepath.Join(os.Args[i+1], "config.json")); err != nil {
			log.Fatal(err)
		}
	}
	log.Fatal(execNext())
}

func showFakeKernel(configPath string) error {
	data, err := os.ReadFile(configPath)
	if err != nil {
		return err
	}
	var whole map[string]json.RawMessage
	config := struct {
		Mounts []mount
		Hooks  map[string][]hook
	}{Hooks: map[string][]hook{}}
	if err := errors.Join(json.Unmarshal(data, &whole), json.Unmarshal(data, &config)); err != nil {
		return err
	}
	for i, m := range config.Mounts {
		if m.Type == "sysfs" {
			config.Mounts[i] = mount{m.Destination, "bind", "/sys", append(m.Options, "rbind", "rprivate")}
		}
	}
	if whole["mounts"], err = json.Marshal(config.Mounts); err != nil {
		return err
	}
	// runc refuses a mount at this path, so a hook makes it.
	target := filepath.Join(filepath.Dir(configPath), "rootfs/proc/devices")
	bind := hook{Path: "/usr/bin/mount", Args: []string{"mount", "--no-mtab", "--bind", "/proc/devices", target}}
	config.Hooks["createContainer"] = append(config.Hooks["createContainer"], bind)
	if whole["hooks"], err = json.Marshal(config.Hooks); err != nil {
		return err
	}
	if data, err = json.Marshal(whole); err != nil {
		return err
	}
	return os.WriteFile(configPath, data, 0o600)
}

func execNext() error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	_, later, _ := strings.Cut(os.Getenv("PATH"), filepath.Dir(self)+":")
	if err := os.Setenv("PATH", later); err != nil {
		return err
	}
	runc, err := exec.LookPath("runc")
	if err != nil {
		return err
	}
	return syscall.Exec(runc, append([]string{runc}, os.Args[1:]...), os.Environ())
}
