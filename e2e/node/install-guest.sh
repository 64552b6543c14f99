#!/bin/sh
# Installs what the tests in a QEMU guest need, beyond what install.sh brings: QEMU, Debian's kernel, and a
# stand-in for NVIDIA's kernel modules. Only QEMU and the build tools are installed on this machine.
set -eu

root=$(cd "$(dirname "$0")/../.." && pwd)
out=$root/.cache/guest
inputs=$(cat "$0" "$root"/e2e/node/standin/module/* | cksum)
if [ "$(cat "$out/stamp" 2>/dev/null)" = "$inputs" ] && command -v qemu-system-x86_64 >/dev/null; then
	exit 0
fi

echo "Installing QEMU and a guest kernel" >&2
apt-get -qq update
DEBIAN_FRONTEND=noninteractive apt-get -qq install --yes --no-install-recommends qemu-system-x86 e2fsprogs kmod libelf1 make

# needs PACKAGE PATTERN names the packages of that pattern that it depends on.
needs() {
	apt-cache depends "$1" | awk -v pattern="$2" '$1 == "Depends:" && $2 ~ pattern { print $2 }'
}
image=$(needs linux-image-amd64 '^linux-image-')
headers=$(needs linux-headers-amd64 '^linux-headers-')
release=${image#linux-image-}

rm -rf "$out"
unpacked=$out/unpacked
mkdir -p "$unpacked" "$out/modules"
# shellcheck disable=SC2046 # A word for each package.
(cd "$unpacked" && apt-get -qq download "$image" "$headers" $(needs "$headers" '^linux-(headers|kbuild)-'))
for package in "$unpacked"/*.deb; do
	dpkg-deb --extract "$package" "$unpacked"
done
cp "$unpacked/boot/vmlinuz-$release" "$out/vmlinuz"

# The guest loads these in the order of their names.
depmod --basedir "$unpacked" "$release"
modprobe --dirname "$unpacked" --set-version "$release" --show-depends --all \
	virtio_pci virtio_blk 9pnet_virtio 9p crc32c_generic ext4 overlay veth | awk '$1 == "insmod" && !seen[$2]++ { print 100 + NR, $2 }' |
	while read -r position module; do
		cp "$module" "$out/modules/$position-${module##*/}"
	done

cp -r "$root/e2e/node/standin/module" "$unpacked/module"
make --silent -C "$unpacked"/usr/src/linux-headers-*-common O="$unpacked/usr/src/$headers" M="$unpacked/module" CC=cc CONFIG_DEBUG_INFO_BTF_MODULES= modules
cp "$unpacked"/module/*.ko "$out"
rm -r "$unpacked"
echo "$inputs" >"$out/stamp"
