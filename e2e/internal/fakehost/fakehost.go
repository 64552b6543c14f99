// Package fakehost writes the files by which programs recognise a machine: its OS, kernel and PCI devices.
package fakehost

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// Host describes a machine.
type Host struct {
	OS  OS
	PCI []Device
	// Loaded and BuiltIn name kernel modules. With none built in, the host has no list of them.
	Loaded, BuiltIn []string
	// Programs holds the text of executable files, by absolute path.
	Programs map[string]string
}

// OS is an operating system as /etc/os-release and the kernel report it.
type OS struct {
	ID, Version string
	// Extra holds further lines of os-release.
	Extra  []string
	Kernel string
}

// Device is a PCI function. Its IDs are hexadecimal, without 0x.
type Device struct {
	Class, Vendor, ID string
}

// PCIDir is where sysfs shows the device at an index of Host.PCI.
func PCIDir(slot int) string {
	return fmt.Sprintf("/sys/bus/pci/devices/0000:00:%02x.0", slot)
}

// Files returns what sysfs shows of the device in a slot, by path.
func (d Device) Files(slot int) map[string]string {
	dir := PCIDir(slot)
	return map[string]string{
		dir + "/class":            "0x" + d.Class + "00\n",
		dir + "/vendor":           "0x" + d.Vendor + "\n",
		dir + "/device":           "0x" + d.ID + "\n",
		dir + "/subsystem_vendor": "0x" + d.Vendor + "\n",
		dir + "/subsystem_device": "0x0000\n",
	}
}

// Write returns a new directory that stands for the host's root.
func (h Host) Write(t testing.TB) string {
	t.Helper()
	root := t.TempDir()
	write := func(path, text string, mode os.FileMode) {
		path = filepath.Join(root, path)
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
		require.NoError(t, os.WriteFile(path, []byte(text), mode))
	}
	for _, dir := range []string{"boot", "dev", "lib", "run", "sys/bus/pci/devices", "usr/lib", "var/log"} {
		require.NoError(t, os.MkdirAll(filepath.Join(root, dir), 0o755))
	}
	write("etc/os-release", fmt.Sprintf("ID=%q\nVERSION_ID=%q\n", h.OS.ID, h.OS.Version)+lines("%s", h.OS.Extra), 0o644)
	write("proc/sys/kernel/osrelease", h.OS.Kernel+"\n", 0o644)
	write("proc/swaps", "Filename Type Size Used Priority\n", 0o644)
	write("proc/modules", lines("%s 16384 0 - Live 0x0000000000000000", h.Loaded), 0o644)
	if h.BuiltIn != nil {
		write("lib/modules/"+h.OS.Kernel+"/modules.builtin", lines("kernel/drivers/%s.ko", h.BuiltIn), 0o644)
	}
	for slot, device := range h.PCI {
		for path, text := range device.Files(slot) {
			write(path, text, 0o644)
		}
	}
	for path, text := range h.Programs {
		write(path, text, 0o755)
	}
	return root
}

func lines(format string, values []string) string {
	var text strings.Builder
	for _, value := range values {
		fmt.Fprintf(&text, format+"\n", value)
	}
	return text.String()
}
