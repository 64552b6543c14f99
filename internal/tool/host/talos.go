package host

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/gpuloom/gpuloom/internal/model"
	"github.com/gpuloom/gpuloom/internal/plan"
)

const (
	// These are minor versions of Talos 1.
	oldestTalos = 8
	newestTalos = 14
	// assumedTalos is for a spec without osVersions.
	assumedTalos = "v1.13"
)

// TalosFiles prepare the nodes of some Talos versions for one vendor's GPUs.
type TalosFiles struct {
	Versions         []string
	Notes            []string
	Schematic, Patch string
}

// talos is a minor version, which answers questions about its extensions.
type talos int

func parseTalos(version string) (talos, error) {
	if match := regexp.MustCompile(`^v?1\.([0-9]{1,3})(\.[0-9a-z.-]+)?$`).FindStringSubmatch(version); match != nil {
		if minor, _ := strconv.Atoi(match[1]); minor >= oldestTalos {
			return talos(minor), nil
		}
	}
	return 0, fmt.Errorf("no extensions are known for Talos %.40q; name a version from v1.%d on, like v1.12.6", version, oldestTalos)
}

// hasDRMExtensions reports whether i915 and amdgpu are extensions. Earlier versions had them
// built in, with only their firmware as extensions.
func (t talos) hasDRMExtensions() bool        { return t >= 9 }
func (t talos) hasXe() bool                   { return t >= 12 }
func (t talos) needsJITSysctl() bool          { return t <= 12 }
func (t talos) deprecatesKernelModules() bool { return t >= 14 }

func (t talos) nvidiaBranches() map[string]int {
	switch {
	case t <= 9:
		return map[string]int{"lts": 535, "production": 550}
	case t <= 11:
		return map[string]int{"lts": 535, "production": 570}
	case t == 12:
		return map[string]int{"lts": 580, "production": 570}
	}
	return map[string]int{"lts": 580, "production": 595}
}

func talosFiles(pool *plan.Pool, vendor *model.Vendor, options Options) ([]TalosFiles, error) {
	versions := pool.OSVersions
	if options.OSVersion != "" {
		versions = []string{options.OSVersion}
	}
	assumed := len(versions) == 0
	if assumed {
		versions = []string{assumedTalos}
	}
	var all []TalosFiles
	for _, version := range versions {
		t, err := parseTalos(version)
		if err != nil {
			return nil, err
		}
		if vendor == model.Intel && options.IntelModule == "xe" && !t.hasXe() {
			return nil, fmt.Errorf("the xe extension needs Talos 1.12, not %s; upgrade, or use --intel-module i915", version)
		}
		files := t.files(vendor, options)
		if assumed {
			files.Notes = append(files.Notes, "The version is assumed; list yours in osVersions, or pass --os-version.")
		}
		i := slices.IndexFunc(all, func(other TalosFiles) bool {
			return other.Schematic == files.Schematic && other.Patch == files.Patch && slices.Equal(other.Notes, files.Notes)
		})
		if i < 0 {
			i, all = len(all), append(all, files)
		}
		all[i].Versions = append(all[i].Versions, version)
	}
	return all, nil
}

func (t talos) files(vendor *model.Vendor, options Options) TalosFiles {
	var extensions, modules, notes []string
	switch vendor {
	case model.NVIDIA:
		driver := "nvidia-open-gpu-kernel-modules-"
		flavour := "The open modules need a Turing GPU or later; for an older one, pass --modules proprietary."
		if options.Modules == "proprietary" {
			driver, flavour = "nonfree-kmod-nvidia-", "The proprietary modules do not drive Blackwell GPUs or later."
		}
		extensions = []string{driver + options.Branch, "nvidia-container-toolkit-" + options.Branch}
		modules = []string{"nvidia", "nvidia_uvm", "nvidia_drm", "nvidia_modeset"}
		notes = []string{fmt.Sprintf("The %s branch is driver %d.", options.Branch, t.nvidiaBranches()[options.Branch]), flavour}
	case model.Intel:
		extensions, modules = []string{options.IntelModule, "mei"}, []string{options.IntelModule}
		if !t.hasDRMExtensions() {
			extensions[0] = "i915-ucode"
		}
		notes = []string{"Only Arc cards need mei. The patch is optional, as Talos loads this module when it finds the GPU."}
	case model.AMD:
		extensions, modules = []string{"amdgpu"}, []string{"amdgpu"}
		if !t.hasDRMExtensions() {
			extensions[0] = "amdgpu-firmware"
		}
		notes = []string{"The patch is optional, as Talos loads this module when it finds the GPU."}
	}
	if t.deprecatesKernelModules() {
		notes = append(notes, "This version still reads machine.kernel, but prefers a KernelModuleConfig document for each module.")
	}
	if t > newestTalos {
		notes = append(notes, fmt.Sprintf("This is what v1.%d needs, the newest version that gpuloom knows.", newestTalos))
	}

	files := TalosFiles{
		Notes:     notes,
		Schematic: "customization:\n  systemExtensions:\n    officialExtensions:\n" + entries("      - siderolabs/", extensions),
		Patch:     "machine:\n  kernel:\n    modules:\n" + entries("      - name: ", modules),
	}
	if vendor == model.NVIDIA && t.needsJITSysctl() {
		files.Patch += "  sysctls:\n    net.core.bpf_jit_harden: \"1\"\n"
	}
	return files
}

func entries(prefix string, names []string) string {
	return prefix + strings.Join(names, "\n"+prefix) + "\n"
}
