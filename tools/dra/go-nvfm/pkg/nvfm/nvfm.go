// Package nvfm takes the place of NVIDIA's bindings to the Fabric Manager, a module that not every proxy serves.
//
// The DRA driver calls them only behind a feature gate that gpuloom leaves off. So this has just the names that
// the driver needs to compile, and panics if the driver ever opens the library.
package nvfm

type (
	Return            string
	FabricPartitionId int
	LibraryOption     struct{}
	ConnectOption     struct{}
)

const SUCCESS Return = ""

type Interface interface {
	Init() Return
	Shutdown() Return
	Connect(...ConnectOption) (Handle, Return)
}

type Handle interface {
	Disconnect() Return
	GetSupportedFabricPartitions() (FabricPartitionList, Return)
	ActivateFabricPartition(FabricPartitionId) Return
	DeactivateFabricPartition(FabricPartitionId) Return
}

type FabricPartitionList struct {
	NumPartitions uint32
	PartitionInfo []struct {
		PartitionId, IsActive, NumGpus uint32
		GpuInfo                        []struct {
			PhysicalId, NumNvLinksAvailable, MaxNumNvLinks, NvlinkLineRateMBps uint32
			Uuid, PciBusId                                                     []int8
		}
	}
}

func New(...LibraryOption) Interface {
	panic("this build of the DRA driver has no bindings to the Fabric Manager")
}

func WithLibraryPath(string) LibraryOption { return LibraryOption{} }
func WithUnixSocket(string) ConnectOption  { return ConnectOption{} }
func WithAddress(string) ConnectOption     { return ConnectOption{} }
func WithTimeoutMs(uint32) ConnectOption   { return ConnectOption{} }
