#!/bin/sh
# Runs before NVIDIA's driver manager.
. /gpuloom/kubectl.sh
. /gpuloom/host-driver.sh

deploy=nvidia.com/gpu.deploy

never() {
  cause="the host has its own driver ($host_smi), and this pod should have gone when $deploy.driver became pre-installed"
  return 1
}

prepare() {
  # The driver manager asks the host's driver only once. If that is still
  # loading, it would go on to install a second one.
  if find_host_smi; then
    api label node "$NODE_NAME" --overwrite "$deploy.driver=pre-installed"
    wait_for 'this pod to be removed' never
  fi

  # The driver manager pauses a pod by changing its label, but leaves an absent
  # or empty one alone, and then waits in vain for that pod to go.
  # shellcheck disable=SC2016 # Go's template, not the shell's.
  api get node "$NODE_NAME" -o 'go-template={{range $key, $value := .metadata.labels}}{{if $value}} {{$key}} {{end}}{{end}}'
  set --
  for operand in $OPERANDS; do
    case $output in
    *" $deploy.$operand "*) ;;
    *) set -- "$@" "$deploy.$operand=true" ;;
    esac
  done
  [ $# -eq 0 ] || api label node "$NODE_NAME" --overwrite "$@"
}

# In the background, because a shell holds back SIGTERM while it waits for kubectl.
prepare &
wait $!
