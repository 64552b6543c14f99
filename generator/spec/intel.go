package spec

// Intel configures Intel GPUs, whose driver is part of the host's kernel.
type Intel struct {
	Vendor
}
