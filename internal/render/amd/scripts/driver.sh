# shellcheck shell=sh

# AMD's programs look for GPUs only once, so every one must be there by then.
driver_answers() {
  cause='no GPU is bound to amdgpu; the host needs that module and its firmware (see dmesg)'
  any_gpu=false
  for device in /sys/bus/pci/devices/*; do
    case $(cat "$device/vendor" "$device/class" 2>/dev/null) in
    0x1002?0x0300* | 0x1002?0x0380* | 0x1002?0x1200*) ;;
    *) continue ;;
    esac
    case $(readlink "$device/driver") in
    '' | */amdgpu) ;;
    *) continue ;; # Meant for something else, such as a virtual machine.
    esac
    set -- "$device"/drm/renderD*
    if [ ! -e "$1" ]; then
      cause="amdgpu has not brought up the GPU at ${device##*/}; the host needs that module and its firmware (see dmesg)"
      return 1
    fi
    any_gpu=true
  done
  "$any_gpu" || return
  [ -d /sys/class/kfd/kfd ] && return
  cause='amdgpu is loaded without its compute interface, /dev/kfd'
  return 1
}
