# shellcheck shell=sh

# find_host_smi sets $host_smi to the host's nvidia-smi, working or not.
find_host_smi() {
  for host_smi in $HOST_SMI_PATHS; do
    # An absolute link leads somewhere only inside the host's root.
    if [ -s "/host$host_smi" ] || [ -L "/host$host_smi" ]; then
      return 0
    fi
  done
  return 1
}
