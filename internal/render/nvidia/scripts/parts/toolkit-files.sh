# shellcheck shell=sh
# The toolkit's files: how they are staged, moved to the host, and taken back.
# Each reaches the host by a rename, so a kill leaves the old file or the new one.

handler=${NVIDIA_RUNTIME_NAME:-nvidia}
programs=$ROOT/toolkit
# On the host's own file system, for the sake of the renames.
staged_programs=$ROOT/.gpuloom-stage
cdi_dir=${CDI_OUTPUT_DIR:-/var/run/cdi}
# The first lasts as long as this container, and the second until the node reboots.
work=/tmp/gpuloom
notes=${TOOLKIT_PID_FILE%/*}

# Under k3s there is no file to edit, and these are not set.
: "${RUNTIME_CONFIG:=}" "${RUNTIME_DROP_IN_CONFIG:=}" "${RUNTIME_DROP_IN_CONFIG_HOST_PATH:=}"
config_dir=${RUNTIME_CONFIG%/*}
staged_config=$work/config-dir/${RUNTIME_CONFIG##*/}
# This file imports the drop-in. It is another than the main one where the distribution generates that.
template=${RUNTIME_CONFIG_TEMPLATE:-} include=${RUNTIME_CONFIG_INCLUDE:-}
importer=${template:-${include:-$RUNTIME_CONFIG}}
staged_importer=$work/config-dir${importer#"$config_dir"}
staged_drop_in=$work/drop-in-dir/${RUNTIME_DROP_IN_CONFIG##*/}
drop_in=$RUNTIME_DROP_IN_CONFIG
host_drop_in=$RUNTIME_DROP_IN_CONFIG_HOST_PATH
host_drop_in_dir=${host_drop_in%/*}
# A rename cannot cross mounts, so this reaches the drop-in through its parent's.
# shellcheck disable=SC3013 # BusyBox has -ef.
if [ "$config_dir/${host_drop_in_dir##*/}" -ef "${drop_in%/*}" ]; then
  drop_in=$config_dir/${host_drop_in_dir##*/}/${drop_in##*/}
fi

# under ROOT PATH prints where this container finds a path of another root. An absolute link would lead it astray.
under() (
  rest=$2 found='' links=0
  while [ -n "$rest" ]; do
    rest=${rest#/}
    name=${rest%%/*}
    rest=${rest#"$name"}
    if [ "$name" = .. ]; then
      found=${found%/*}
    elif [ "$links" -lt 40 ] && target=$(readlink "$1$found/$name"); then
      case $target in /*) found='' ;; esac
      rest=$target$rest links=$((links + 1))
    elif [ "${name:-.}" != . ]; then
      found=$found/$name
    fi
  done
  echo "$1$found"
)

# refuse CAUSE_AND_CURE ends the container while the runtime and its files are as they were.
refuse() {
  rm -rf "$staged_programs"
  fail "the toolkit has left this node's container runtime as it was, because $1"
}

prepare_stage() {
  rm -rf "$staged_programs"
  mkdir -p "$staged_programs" "$work/cdi" "$work/earlier"
}

stage_configuration() {
  rm -rf "$work/config-dir" "$work/drop-in-dir"
  cp -a "$config_dir/." "$work/config-dir"
  cp -a "${drop_in%/*}/." "$work/drop-in-dir"
}

# run_installer FLAGS...
run_installer() {
  # The programs hold their own paths, so the installer must see the stage where they will be.
  # shellcheck disable=SC2016 # For the inner shell.
  unshare -m sh -c 'mount --bind "$1" "$2" && shift 2 && exec nvidia-ctk-installer "$@"' sh "$staged_programs" "$ROOT" \
    --no-daemon --restart-mode=none --cdi-output-dir="$work/cdi" "$@" >"$work/installer.log" 2>&1 &&
    succeeded=true || succeeded=false
  cat "$work/installer.log"
  "$succeeded" || refuse "NVIDIA's installer failed: $(tail -n 1 "$work/installer.log")"
}

# on_stage COMMAND... runs a command to which /host shows the staged configuration. No one else sees these mounts.
on_stage() {
  # shellcheck disable=SC2016 # For the inner shell.
  timeout 60 unshare -m sh -c 'mount --bind "$1" "$2" && mount --bind "$3" "$4" && shift 4 && exec "$@"' sh \
    "$work/config-dir" "$(under /host "$host_config_dir")" "$work/drop-in-dir" "$(under /host "$host_drop_in_dir")" "$@"
}

on_host() {
  timeout 60 chroot /host "$@"
}

# put SOURCE TARGET. The temporary file is not beside a drop-in, since CRI-O reads every file there.
put() {
  cp -p "$1" "$config_dir/.gpuloom-new" && sync "$config_dir/.gpuloom-new" && mv -f "$config_dir/.gpuloom-new" "$2" && sync "${2%/*}"
}

# earlier STAGED prints where the file that it replaced is kept.
earlier() {
  echo "$work/earlier/$(echo "$1" | tr / _)"
}

# has_replaced STAGED
has_replaced() {
  [ -f "$(earlier "$1")" ] || [ -f "$(earlier "$1").absent" ]
}

# replace STAGED TARGET keeps what it replaces for restore_files.
replace() {
  if [ ! -f "$1" ] || cmp -s "$1" "$2"; then
    return
  fi
  if [ -f "$2" ]; then
    cp -p "$2" "$(earlier "$1")"
  else
    touch "$(earlier "$1").absent"
  fi
  put "$1" "$2"
}

# restore STAGED TARGET
restore() {
  if [ -f "$(earlier "$1")" ]; then
    put "$(earlier "$1")" "$2"
  elif [ -f "$(earlier "$1").absent" ]; then
    rm -f "$2"
  fi
}

# Running containers call these programs, so none may be missing for a moment.
publish_programs() {
  if [ ! -d "$programs" ]; then
    first_install=true
    mv "$staged_programs/toolkit" "$programs"
  else
    (cd "$programs" && find . ! -type d) >"$work/old-programs"
    (cd "$staged_programs/toolkit" && find . ! -type d) >"$work/new-programs"
    while read -r file; do
      mkdir -p "$programs/${file%/*}"
      mv -f "$staged_programs/toolkit/$file" "$programs/$file"
    done <"$work/new-programs"
    grep -vxFf "$work/new-programs" "$work/old-programs" | while read -r file; do
      rm -f "$programs/$file"
    done
  fi
  rm -rf "$staged_programs"
}

# The drop-in goes before the file that imports it, so that the runtime can start at every step.
publish_files() {
  publish_programs
  replace "$staged_drop_in" "$drop_in"
  if [ "${edits_config:-false}" = true ]; then
    config_file=$(realpath "$importer")
    # The installer's rewrite drops the file's comments.
    if [ -f "$config_file" ]; then
      cp -p "$config_file" "$importer.before-gpuloom"
    fi
    replace "$staged_importer" "$config_file"
  fi
}

restore_files() {
  trap - EXIT
  if [ -n "${config_file:-}" ]; then
    restore "$staged_importer" "$config_file"
    rm -f "$importer.before-gpuloom"
  fi
  restore "$staged_drop_in" "$drop_in"
  # k3s adds the handler whenever it finds the programs.
  if is_new_to_k3s; then
    mv "$programs" "$staged_programs"
    rm -rf "$staged_programs"
  fi
}

is_new_to_k3s() {
  [ "$runtime" = k3s ] && [ "${first_install:-false}" = true ]
}

files_have_changed() {
  is_new_to_k3s || [ -n "$(ls "$work/earlier")" ]
}

# The other pods wait for this file, so it comes last.
publish_cdi_spec() {
  for spec in "$work"/cdi/*; do
    [ -f "$spec" ] || continue
    cp "$spec" "$cdi_dir/.gpuloom-new"
    mv -f "$cdi_dir/.gpuloom-new" "$cdi_dir/${spec##*/}"
  done
}

# One that is left over would let them start before the toolkit has seen a new driver.
withdraw_cdi_spec() {
  rm -f "$cdi_dir/${toolkit_spec##*/}"
}
