package node

import (
	"fmt"
	"os"
	"path"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/gpuloom/gpuloom/e2e/internal/fakehost"
)

// partitioning is one way to divide an MI300X.
type partitioning struct {
	compute, memory string
	partitions      int
}

var (
	undivided = partitioning{"SPX", "NPS1", 1}
	inEighths = partitioning{"CPX", "NPS4", 8}
)

const (
	// amdgpu makes DRM devices for this many partitions of each GPU. Only those in KFD's topology work.
	maxPartitions    = 8
	firstRenderMinor = 128
	kfdNodes         = "/sys/class/kfd/kfd/topology/nodes"
)

// amdHost has two MI300Xs in place of NVIDIA's GPUs.
var amdHost = layout{
	os:           fakehost.Ubuntu2404,
	shell:        true,
	lacksDriver:  true,
	lacksToolkit: true,
	finish: func(root tree) {
		for slot := range 2 {
			for name, text := range fakehost.AMDMI300X.Files(slot) {
				root.write(name, []byte(text))
			}
		}
	},
}

// makeRoomForAMDGPU empties the parts of sysfs that the driver writes to. Call it before any pod starts.
func (n *node) makeRoomForAMDGPU() {
	for _, dir := range []string{"/sys/class", "/sys/devices/platform"} {
		require.NoError(n.t, unix.Mount("tmpfs", dir, "tmpfs", 0, "mode=755"))
	}
}

// loadAMDGPU stands in for loading the kernel module: it fills sysfs, and makes device nodes as copies of /dev/null.
func (n *node) loadAMDGPU(modes ...partitioning) {
	host := tree{n.t, "/"}
	makeDevice := func(name string) { require.NoError(n.t, makeMemoryDevice(host.path(name), memoryDevices["null"])) }
	makeDevice("/dev/kfd")
	n.partition(modes...)
	for slot := range modes {
		gpu := fakehost.PCIDir(slot)
		host.link("../../drivers/amdgpu", gpu+"/driver")
		host.link(gpu, "/sys/module/amdgpu/drivers/pci:amdgpu/"+path.Base(gpu))
		host.write(gpu+"/numa_node", []byte("0\n"))
		host.write(gpu+"/product_name", []byte("AMD Instinct MI300X OAM\n"))
		// Backwards, so that the render device that our wait looks for comes last.
		for partition := maxPartitions - 1; partition >= 0; partition-- {
			index := slot*maxPartitions + partition
			device := gpu
			if partition > 0 {
				device = fmt.Sprint("/sys/devices/platform/amdgpu_xcp_", index)
			}
			host.link(device, fmt.Sprintf("/sys/class/drm/card%d/device", index))
			for _, name := range drmDevices(index) {
				makeDevice("/dev/dri/" + name)
				host.write(device+"/drm/"+name+"/dev", nil)
			}
		}
	}
}

func drmDevices(index int) []string {
	return []string{fmt.Sprint("card", index), fmt.Sprint("renderD", firstRenderMinor+index)}
}

// partition sets the mode of each GPU, and writes the topology that KFD then shows.
func (n *node) partition(modes ...partitioning) {
	const (
		computeUnits, simdsPerUnit = 304, 4
		memoryBytes                = 192 << 30
		xgmiLink                   = 11
	)
	host := tree{n.t, "/"}
	require.NoError(n.t, os.RemoveAll(kfdNodes))
	host.write(kfdNodes+"/0/properties", []byte("cpu_cores_count 2\nsimd_count 0\ndrm_render_minor 0\n"))
	id := 0
	for slot, mode := range modes {
		host.write(fakehost.PCIDir(slot)+"/current_compute_partition", []byte(mode.compute+"\n"))
		host.write(fakehost.PCIDir(slot)+"/current_memory_partition", []byte(mode.memory+"\n"))
		for partition := range mode.partitions {
			id++
			dir := fmt.Sprint(kfdNodes, "/", id)
			host.write(dir+"/properties", fmt.Appendf(nil,
				"cpu_cores_count 0\nsimd_count %d\nsimd_per_cu %d\nlocation_id %d\ndomain 0\ndrm_render_minor %d\n",
				computeUnits*simdsPerUnit/mode.partitions, simdsPerUnit, slot<<3|partition, firstRenderMinor+slot*maxPartitions+partition))
			host.write(dir+"/mem_banks/0/properties", fmt.Appendf(nil, "size_in_bytes %d\n", memoryBytes/mode.partitions))
			for peer := 1; peer < id; peer++ {
				link := fmt.Appendf(nil, "type %d\nnode_from %d\nnode_to %d\n", xgmiLink, id, peer)
				host.write(fmt.Sprintf("%s/io_links/%d/properties", dir, peer), link)
			}
		}
	}
}
