# shellcheck shell=sh
# The API server records who wrote each field. A cordon is ours if this name
# wrote it, which is also the name of NVIDIA's driver manager. Cordoning a node
# that is cordoned already writes nothing, so an administrator's stays theirs.
cordon_writer=driver-manager

# set_cordon true|null
set_cordon() {
  api patch node "$NODE_NAME" --field-manager="$cordon_writer" --type=merge --patch="{\"spec\": {\"unschedulable\": $1}}"
}

lift_own_cordon() {
  # shellcheck disable=SC2016 # Go's template, not the shell's.
  api get node "$NODE_NAME" -o 'go-template={{range .metadata.managedFields}}{{$writer := .manager}}
{{- range $field, $_ := index .fieldsV1 "f:spec"}}{{if eq $field "f:unschedulable"}}{{$writer}}{{end}}{{end}}{{end}}'
  [ "$output" != "$cordon_writer" ] || set_cordon null
}
