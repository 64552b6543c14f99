#!/bin/sh
# Builds NVIDIA's DRA driver, and AMD's plugin and labeller, under .cache. Each is skipped when its result is current.
# With the argument full, it also builds the programs for ComputeDomains.
set -eu

root=$(cd "$(dirname "$0")/../.." && pwd)
module=sigs.k8s.io/dra-driver-nvidia-gpu

# build NAME [MODULE] runs build_NAME to fill $out. The stamp is written last, so an interrupted build runs again.
build() {
	out=$root/.cache/$1
	inputs="$out $(find "$root/tools/${2:-$1}" "$0" -type f -exec cksum {} + | cut -d ' ' -f 1 | sort | cksum)"
	if [ "$(cat "$out/stamp" 2>/dev/null)" = "$inputs" ]; then
		return
	fi
	echo "Building $1; the first build takes a few minutes" >&2
	rm -rf "$out"
	mkdir -p "$out"
	"build_$1"
	echo "$inputs" >"$out/stamp"
}

# As in NVIDIA's own build, NVML's symbols stay unresolved until the program loads the library.
build_from_dra() {
	version=$(awk -v module="$module" '$1 == module { print $2 }' "$root/tools/dra/go.mod")
	CGO_ENABLED=1 go build -C "$root/tools/dra" -o "$out/" -ldflags "-s -w -X $module/internal/info.version=$version \
		'-extldflags=-Wl,--export-dynamic -Wl,--unresolved-symbols=ignore-in-object-files'" "$@"
}

build_dra() {
	build_from_dra "$module/cmd/gpu-kubelet-plugin" github.com/NVIDIA/nvidia-container-toolkit/cmd/nvidia-cdi-hook
}

build_domains() {
	build_from_dra "$module/cmd/compute-domain-controller" "$module/cmd/compute-domain-daemon" "$module/cmd/compute-domain-kubelet-plugin"
	cp -r --no-preserve=mode "$(go list -C "$root/tools/dra" -m -f '{{.Dir}}' "$module")/templates" "$out/"
}

# The libraries are unpacked and not installed, so pkg-config has nothing to say. The C compiler's own variables
# find them: a change to CGO_CFLAGS would compile again every package that imports net. The old kind of search
# path, which --disable-new-dtags asks for, also serves the libraries' own needs.
build_amd() {
	mkdir -p "$out/apt/lists/partial"
	set -- -qq -o Dir::State::Lists="$out/apt/lists" -o Dir::Cache="$out/apt"
	apt-get "$@" update
	(cd "$out/apt" && apt-get "$@" download libdrm-dev libdrm2 libdrm-amdgpu1 libhwloc-dev libhwloc15)
	for package in "$out"/apt/*.deb; do
		dpkg-deb --extract "$package" "$out"
	done
	rm -r "$out/apt"

	machine=$(cc -print-multiarch)
	headers=$out/usr/include libraries=$out/usr/lib/$machine
	PKG_CONFIG=true LIBRARY_PATH=$libraries LD_RUN_PATH=$libraries \
		CPATH=$root/tools/amd/include:$headers/libdrm:$headers/$machine:$headers \
		CGO_ENABLED=1 go build -C "$root/tools/amd" -o "$out/" \
		-ldflags "-s -w '-extldflags=-Wl,--disable-new-dtags -ldrm -ldrm_amdgpu -lhwloc'" tool
}

build dra
build amd
if [ "${1:-}" = full ]; then
	build domains dra
fi
