# shellcheck shell=sh
# containerd's configuration: a drop-in that adds the handler, and changes nothing else.

# This names the instance of containerd that is known to have the handler, and the settings that it started with.
loaded=$notes/loaded
# The names of the handlers that the installer adds.
our_handlers="\\.runtimes\\.\"?(nvidia|$handler)"

containerd_runs() {
  find_containerd || return
  read_command_line
  : "${host_config:=/etc/containerd/config.toml}"
  host_config_dir=${host_config%/*}
}

# flatten turns containerd's dump into lines of the form table.key = value, without quotes.
flatten() {
  tr -d "\"'" | awk '/^ *\[/ { gsub(/[][ ]/, ""); table = $0 "."; next } NF { $1 = $1; print table $0 }'
}

# dump prints the command of 'containerd config' that shows the settings that containerd would run with.
# Up to 2.0.5, dump shows the defaults in place of all the CRI's settings from a file of version 2, as GKE's is.
dump() {
  case $(on_host "$containerd" --version 2>/dev/null) in
  *' 2.0.'* | *' v2.0.'*) echo migrate ;;
  *) echo dump ;;
  esac
}

# read_stage NAME has the host's containerd read the staged files, and leaves its settings in $work/NAME.
read_stage() {
  expand_template || return
  if ! on_stage chroot /host "$containerd" --config "$host_config" config "$(dump)" >"$work/dump" 2>"$work/errors"; then
    cause="containerd says: $(tail -n 1 "$work/errors")"
    return 1
  fi
  without_revision <"$work/dump" >"$work/$1.toml"
  flatten <"$work/$1.toml" >"$work/$1"
  # The dump passes over an import that is missing, but containerd would not start.
  sed -n 's/^imports = \[\(.*\)\]$/\1/p' "$work/$1" | tr ',' '\n' | sed 's/^ *//; /\*/d; /^$/d' >"$work/imports"
  while read -r import; do
    case $import in /*) ;; *) import=$host_config_dir/$import ;; esac
    if ! on_stage ls -d "$(under /host "$import")" >/dev/null 2>&1; then
      cause="it imports $import, which does not exist"
      return 1
    fi
  done <"$work/imports"
}

default_handler() {
  sed -n 's/.*\.default_runtime_name = //p' "$work/$1"
}

# options NAME HANDLER lists what a handler passes to runc, but for the program.
options() {
  grep -F ".runtimes.$2.options." "$work/$1" | sed 's/.*\.options\.//; /^[Bb]inaryName /d'
}

names_our_handler() {
  grep -qF ".runtimes.$handler.options.BinaryName = $programs/" "$@"
}

# stage_is_safe compares containerd's settings with and without the staged drop-in.
stage_is_safe() {
  read_stage after || return
  if ! names_our_handler "$work/after"; then
    cause="another file overrides the handler, or the configuration's version is older than 2"
    return 1
  fi
  may_differ="$our_handlers|^imports |\\.enable_cdi "
  [ "$sets_default" = false ] || may_differ="$may_differ|\\.default_runtime_name "
  for side in before after; do
    grep -Ev "$may_differ" "$work/$side" | sort >"$work/$side.others"
  done
  if ! cmp -s "$work/before.others" "$work/after.others"; then
    cause="it would also change $(sort "$work/before.others" "$work/after.others" | uniq -u | sed 's/ = .*//' | uniq | head -n 3 | xargs)"
    return 1
  fi
  model=$(default_handler before)
  case $model in nvidia*) model=runc ;; esac
  options after "$handler" >"$work/options"
  lost=$(options before "$model" | while read -r option; do grep -qxF "$option" "$work/options" || echo "$option"; done)
  if [ -n "$lost" ]; then
    cause="the handler would lack these options of $model: $lost"
    return 1
  fi
}

# only_handlers cuts the installer's drop-in, which repeats all of the CRI's settings, down to what is new.
only_handlers() {
  ours=$our_handlers awk '
    /^ *\[/ { table = $0; pending = 1; next }
    NF && (table == "" || table ~ ENVIRON["ours"] || $1 == "enable_cdi" || $1 == "default_runtime_name" && $3 ~ /nvidia/) {
      if (pending) print table
      pending = 0
      print
    }'
}

# Kubespray spelt this key in lower case. The installer copies it beside its own, and containerd then prefers it.
without_runcs_program() {
  ours=$our_handlers awk '/^ *\[/ { table = $0 } !(table ~ ENVIRON["ours"] && $1 == "binaryName")'
}

import_drop_in() {
  if [ -n "$template" ]; then
    add_import "$host_drop_in_dir/*.toml" "$staged_importer"
  elif [ -n "$include" ]; then
    stage_include
  else
    cat "$work/written/config.toml" >"$staged_config"
  fi
}

# try_drop_in FILTER stages the installer's drop-in, and edits another file only if none imports it yet.
try_drop_in() {
  # containerd 2.3.0 to 2.3.4 does not start if a drop-in has a higher version than the main file.
  version=$(sed -n 's/^version = //p' "$work/written/config.toml")
  {
    echo '# Written by the nvidia-toolkit pod of gpuloom, which replaces this file at each start.'
    without_runcs_program <"$work/written/drop-in.toml" | "$1" | sed "${version:+s/^version = .*/version = $version/}"
  } >"$staged_drop_in"
  if [ "$edits_config" = false ] && read_stage after && ! names_our_handler "$work/after"; then
    edits_config=true
    import_drop_in
  fi
  stage_is_safe
}

reads_mounted_config() {
  # shellcheck disable=SC3013 # BusyBox has -ef.
  [ "$(under /host "$host_config_dir")" -ef "$config_dir" ] && [ "${host_config##*/}" = "${RUNTIME_CONFIG##*/}" ]
}

# A toolkit of the host's own has settings of its own, and as the default runtime it would serve every container.
refuse_a_way_around_isolation() {
  case $(grep -F ".runtimes.$(default_handler after).options.BinaryName = " "$work/after") in
  *" = $programs/"*) ;;
  *nvidia-container-runtime*)
    refuse "its default handler, $(default_handler after), runs another NVIDIA toolkit, which nvidia.isolation does not reach. Make runc the default, or write nvidia.toolkit.mode: preinstalled."
    ;;
  esac
}

containerd_stage() {
  if ! reads_mounted_config; then
    refuse "containerd reads $host_config, which is not the file that the spec's runtime names. Choose the runtime that this node has, or install the toolkit on the host."
  fi
  stage_configuration
  for file in "$staged_config" "$staged_importer"; do
    if [ -L "$file" ] && [ ! -f "$file" ]; then
      refuse "$(on_the_host "$file") is a link to another directory, which this pod cannot edit. Make it a plain file, or install the toolkit on the host."
    fi
  done

  # An earlier drop-in must not pass for the host's own settings. containerd 1.7 starts without a main file, but dumps nothing.
  rm -f "$staged_drop_in"
  touch "$staged_drop_in" "$staged_config"
  chmod 600 "$staged_drop_in" # It may come to repeat a registry's password.
  read_stage before || refuse "containerd could not start again from $host_config as it is: $cause. Mend that first."
  if [ "${CDI_ENABLED:-}" = true ] && ! grep -q '\.cdi_spec_dirs ' "$work/before"; then
    refuse "its containerd has no CDI, through which the stack hands out GPUs. Upgrade to containerd 1.7.16 or later, or install the toolkit on the host."
  fi

  sets_default=${NVIDIA_RUNTIME_SET_AS_DEFAULT:-false}
  [ "$(default_handler before)" != "$handler" ] || sets_default=true
  mkdir "$work/written"
  cp "$staged_config" "$work/written/config.toml"
  run_installer --config-source="file=$work/before.toml" --set-as-default="$sets_default" \
    --config="$work/written/config.toml" --drop-in-config="$work/written/drop-in.toml"

  # The short form leaves later edits of the main file in force. Before 2.3, containerd may need the long one.
  edits_config=false
  try_drop_in only_handlers || try_drop_in cat ||
    refuse "no drop-in adds the handler $handler safely: $cause. Run 'containerd config migrate' and keep one file at the newest version, or install the toolkit on the host."
  [ "${ISOLATION:-}" != true ] || refuse_a_way_around_isolation
  fingerprint=$(grep -v '^imports ' "$work/after" | md5sum)
  expect_restart_by_distribution
}

# containerd has no way to tell a shell of its handlers. But it has what its files say, if they are older than it.
containerd_has_handler() {
  grep -qs "^$instance " "$loaded" && return
  # A snap's refresh moves the files, and only a new container mounts their new directory.
  if [ -n "$template" ] && ! reads_mounted_config; then
    cause="its configuration has moved to $host_config_dir"
    return 1
  fi
  # If this container has restarted it, no clock needs to be trusted.
  if [ "$instance" != "${steady:-}" ]; then
    cause='its configuration is missing, or newer than it'
    for file in "$importer" "$drop_in"; do
      # The main file may import the drop-in without that one.
      [ "$file" != "$include" ] || [ -f "$file" ] || file=$RUNTIME_CONFIG
      [ -f "$file" ] && [ "$(stat -L -c %Z "$file")" -lt "$(stat -c %Y "$RUNTIME_SOCKET")" ] || return 1
    done
  fi
  cause="it started without $host_drop_in"
  settings=$(on_host "$containerd" --config "$host_config" config "$(dump)" 2>/dev/null | without_revision | flatten | grep -v '^imports ')
  echo "$settings" | names_our_handler || return
  echo "$instance $(echo "$settings" | md5sum)" >"$loaded"
}

containerd_is_current() {
  containerd_runs && containerd_has_handler && [ "$(cat "$loaded")" = "$instance $fingerprint" ]
}

# The running containerd keeps the handler, so the next pod need not restart it.
containerd_withdraw() {
  stage_configuration
  rm -f "$staged_drop_in"
  if read_stage before && ! default_handler before | grep -Eq "^(nvidia|$handler)"; then
    rm -f "$drop_in"
  else
    echo "$host_drop_in stays, because containerd could not start without it"
  fi
}
