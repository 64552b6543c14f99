# shellcheck shell=sh

driver_answers() {
  for device in /sys/class/drm/renderD*; do
    case $(readlink "$device/device/driver") in
    */i915 | */xe) return ;;
    esac
  done
  cause='no GPU is bound to i915 or xe; the host needs that module and its firmware (see dmesg)'
  return 1
}
