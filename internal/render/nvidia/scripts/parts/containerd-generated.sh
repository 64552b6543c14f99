# shellcheck shell=sh
# Distributions that generate containerd's main file, where an edit of it would not last.
# MicroK8s makes it from a template, and k0s has it include the files of a directory.

# on_the_host STAGED prints the host's name for a staged file.
on_the_host() {
  echo "$host_config_dir${1#"$work/config-dir"}"
}

# add_import PATH FILE changes one line, or adds one before all tables, and so keeps the file's comments.
add_import() {
  if grep -q '^[[:space:]]*imports[[:space:]]*=' "$2"; then
    sed "s|^[[:space:]]*imports[[:space:]]*=[[:space:]]*\\[|&\"$1\", |" "$2"
  else
    echo "imports = [\"$1\"]" && cat "$2"
  fi >"$work/with-import"
  cat "$work/with-import" >"$2"
}

# expand_template stages the main file that the next start would make from the staged template. Only the
# distribution knows its variables, so a line that has one is taken from the file that it made last.
expand_template() {
  [ -n "$template" ] || return 0
  cause="its template, $(on_the_host "$staged_importer"), does not exist"
  [ -f "$staged_importer" ] || return
  # shellcheck disable=SC2016 # The template's variables, not the shell's.
  awk '
    FNR == 1 { table = "" }
    { line = $0; gsub(/[ \t\r]/, "", line) }
    line ~ /^\[/ { table = line }
    FILENAME == ARGV[1] { made[table, ++count[table]] = $0; next }
    line ~ /^#/ || !index(line, "${") { print; next }
    {
      head = substr(line, 1, index(line, "${") - 1)
      tail = line
      sub(/.*[$][{][^}]*[}]/, "", tail)
      for (i = 1; i <= count[table]; i++) {
        other = made[table, i]
        gsub(/[ \t\r]/, "", other)
        if (!used[table, i] && substr(other, 1, length(head)) == head && substr(other, length(other) - length(tail) + 1) == tail) {
          used[table, i] = 1
          print made[table, i]
          next
        }
      }
      print FNR >"/dev/stderr"
      exit 1
    }' "$RUNTIME_CONFIG" "$staged_importer" >"$staged_config" 2>"$work/errors" && return
  cause="line $(cat "$work/errors") of $(on_the_host "$staged_importer") has a variable and is new since containerd started, so only a restart can show what it means"
  return 1
}

# without_revision writes paths as the spec's runtime does. A snap fills in the directory of its present revision, which
# a later refresh removes. A drop-in that repeats the CRI's settings must name the link to the newest instead.
without_revision() (
  [ -n "$template" ] || exec cat
  real=$host_config_dir named=${host_drop_in_dir%/*}
  while [ "${real##*/}" = "${named##*/}" ] && [ -n "${real%/*}" ] && [ -n "${named%/*}" ]; do
    real=${real%/*} named=${named%/*}
  done
  sed "s|\\([\"']\\)$real/|\\1$named/|g"
)

# stage_include writes a file that holds an import and nothing else. k0s before 1.36 takes only version 2 there, and
# from 1.36 does not start with it, but each takes a file with no version. It can then stay, so that k0s restarts nothing.
stage_include() {
  if [ ! -d "${staged_importer%/*}" ]; then
    refuse "it has no directory $(on_the_host "${staged_importer%/*}"), so its distribution does not manage $host_config. Describe it under runtimes, without configInclude."
  fi
  printf '# Written by the nvidia-toolkit pod of gpuloom.\nimports = ["%s/*.toml"]\n' "$host_drop_in_dir" >"$staged_importer"
  # Before 1.36, k0s lists such files by name once it has seen them. This edit stays on the stage.
  if read_stage after && ! names_our_handler "$work/after"; then
    add_import "$(on_the_host "$staged_importer")" "$staged_config"
  fi
}

# k0s restarts containerd 3 seconds after that file has changed, so what precedes a restart must come before the change.
expect_restart_by_distribution() {
  if [ -n "$include" ] && [ "$edits_config" = true ]; then
    sleep 5
    study_containerd
  fi
}

# distribution_restarts_containerd with-new-files|with-old-files gives it the time to, so that the node has no second restart.
distribution_restarts_containerd() {
  [ -n "$include" ] && has_replaced "$staged_importer" || return
  if [ "$1" = with-new-files ]; then
    stopped=$studied
  else
    ! find_containerd || stopped=$instance
    sleep 5
  fi
  for _ in 1 2 3 4 5 6 7 8 9 10; do
    find_containerd && [ "$instance" = "$stopped" ] || return 0
    sleep 1
  done
  return 1
}
