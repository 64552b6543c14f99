package fakehost

// GPUs, and devices that a careless rule would take for one.
var (
	NVIDIAT4      = Device{Class: "0302", Vendor: "10de", ID: "1eb8"}
	NVIDIARTX4090 = Device{Class: "0300", Vendor: "10de", ID: "2684"}
	NVSwitch      = Device{Class: "0680", Vendor: "10de", ID: "1af1"}
	IntelArcA310  = Device{Class: "0300", Vendor: "8086", ID: "56a6"}
	IntelHD530    = Device{Class: "0380", Vendor: "8086", ID: "1912"}
	IntelNIC      = Device{Class: "0200", Vendor: "8086", ID: "1572"}
	AMDMI300X     = Device{Class: "1200", Vendor: "1002", ID: "74a1"}
	AMDMI210      = Device{Class: "0380", Vendor: "1002", ID: "740f"}
	AMDGPUBridge  = Device{Class: "0604", Vendor: "1002", ID: "1478"}
	AMDHostBridge = Device{Class: "0600", Vendor: "1022", ID: "14a4"}
	MellanoxNIC   = Device{Class: "0207", Vendor: "15b3", ID: "101b"}
	BMCVGA        = Device{Class: "0300", Vendor: "1a03", ID: "2000"}
)

// AL2023 is Amazon Linux 2023.
var AL2023 = OS{ID: "amzn", Version: "2023", Kernel: "6.18.33-63.124.amzn2023.x86_64"}

// RHEL9 is Red Hat Enterprise Linux 9.6.
var RHEL9 = OS{ID: "rhel", Version: "9.6", Kernel: "5.14.0-570.27.1.el9_6.x86_64"}

// Ubuntu2404 is Ubuntu 24.04.
var Ubuntu2404 = OS{ID: "ubuntu", Version: "24.04", Kernel: "6.8.0-111-generic"}

// Talos is Talos Linux at a version such as v1.12.6.
func Talos(version string) OS {
	return OS{ID: "talos", Version: version, Kernel: "6.18.18-talos"}
}

// RHCOS419 is a build, such as 9.6.20250715-0, of OpenShift 4.19's OS, which identifies itself as RHEL.
func RHCOS419(build string) OS {
	os := RHEL9
	os.Extra = []string{"VARIANT_ID=coreos", `OPENSHIFT_VERSION="4.19"`, "OSTREE_VERSION='" + build + "'"}
	return os
}
