# As commit fc506e1 rendered it for a driver container on Ubuntu. Never edit this file.
apiVersion: v1
kind: ConfigMap
metadata:
  name: nvidia-scripts
  namespace: gpu-system
  labels:
    app.kubernetes.io/managed-by: gpuloom
    app.kubernetes.io/name: nvidia-scripts
    app.kubernetes.io/part-of: gpuloom
  annotations:
    kustomize.toolkit.fluxcd.io/substitute: disabled
data:
  driver-started.sh: |
    #!/bin/sh
    # The driver container's startup probe. It leaves the marker that other pods look for.
    set -eu

    validations=/run/nvidia/validations

    if [ ! -f /sys/module/nvidia/refcnt ]; then
      echo 'the nvidia module is not loaded yet'
      exit 1
    fi
    if grep -qs NotReady "$validations/.driver-daemons-status"; then
      echo "the driver's daemons are still starting"
      exit 1
    fi
    nvidia-smi -L

    mkdir -p "$validations"
    touch "$validations/.driver-ctr-ready"
  driver.sh: |
    # shellcheck shell=sh
    . /gpuloom/host-driver.sh
    . /gpuloom/toolkit-spec.sh

    state=/run/gpuloom
    validations=/host/run/nvidia/validations
    # Doubles after each hang: a cold server with many GPUs is slow to answer.
    smi_seconds=${CHECK_SECONDS:-10}

    # smi_answers ROOT PATH runs nvidia-smi with no help from a shell in ROOT. It
    # does not wait for a killed one, which a wedged driver can hold for ever.
    smi_answers() {
      chroot "$1" "$2" -L >"$state/smi-output" 2>&1 &
      smi=$! tenths=0
      while kill -0 "$smi" 2>/dev/null; do
        if [ "$tenths" -ge $((smi_seconds * 10)) ]; then
          kill -KILL "$smi"
          cause="$2 hung for $smi_seconds s"
          [ "$smi_seconds" -ge 80 ] || smi_seconds=$((smi_seconds * 2))
          return 1
        fi
        sleep 0.1
        tenths=$((tenths + 1))
      done
      wait "$smi" && return
      cause="$2 exited $?: $(head -n 2 "$state/smi-output" | tr '\n' ' ')"
      return 1
    }

    host_driver_answers() {
      if ! find_host_smi; then
        cause="there is no nvidia-smi at $HOST_SMI_PATHS"
        return 1
      fi
      smi_answers /host "$host_smi"
    }

    # A killed pod leaves its markers behind, so they are never proof alone.
    driver_container_answers() {
      if [ ! -f "$validations/.driver-ctr-ready" ]; then
        cause='no nvidia-driver pod is ready on this node'
        return 1
      fi
      if grep -qs NotReady "$validations/.driver-daemons-status"; then
        cause='its daemons are still starting'
        return 1
      fi
      for module in ${EXTRA_MODULES:-}; do
        if [ ! -d "/host/sys/module/$module" ]; then
          cause="its sidecar has not loaded $module"
          return 1
        fi
      done
      smi_answers /host/run/nvidia/driver /usr/bin/nvidia-smi
    }

    # Every permitted source on every call: a host's driver may load minutes after boot.
    some_driver_answers() {
      container_cause=''
      if [ "$DRIVER_MODE" = container ]; then
        driver_source=container
        driver_container_answers && return
        container_cause="driver container: $cause; "
      fi
      driver_source=host
      host_driver_answers && return
      cause="${container_cause}host: $cause"
      return 1
    }

    # Without a current description the runtime cannot create the pod's next container.
    toolkit_is_installed() {
      [ -f "$toolkit_spec" ] && ! toolkit_spec_is_stale && return
      cause='the driver answers, but the nvidia-toolkit pod has not finished on this node'
      return 1
    }

    driver_answers() {
      some_driver_answers || return
      if [ "${NEEDS_TOOLKIT_POD:-false}" = true ]; then
        toolkit_is_installed || return
      fi
      if [ "${NEEDS_MIG_DEVICES:-false}" = true ] && ! grep -q '^ *MIG ' "$state/smi-output"; then
        cause='the driver answers, but the nvidia-mig-manager pod has not partitioned the GPUs'
        return 1
      fi
      echo "$driver_source" >"$state/driver-source"
    }
  host-driver.sh: |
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
  kubectl.sh: |
    # shellcheck shell=sh
    # For the kubectl image, with the tools that copy-shell left.
    PATH=$PATH:/shell
    . /gpuloom/wait.sh
    newline='
    '

    # api VERB KIND NAME ARGS... leaves the value of a JSONPath in $output.
    api() {
      # Not --request-timeout: with that flag kubectl ignores the pod's token.
      output=$(timeout 60 kubectl "$@" 2>&1 && echo .) || fail "cannot $1 $2 $3: ${output:-no answer in 60 s}"
      # Warnings are whole lines, and come first. The dot keeps the last line, even if the value is empty.
      output=${output##*"$newline"}
      output=${output%.}
    }
  packages.sh: |
    # shellcheck shell=sh

    # prepare_packages gives the image's package manager the user's repositories and certificates.
    prepare_packages() {
      if [ -n "${REPO_DIR:-}" ]; then
        cp /build/repos/* "$REPO_DIR/"
      fi
      if [ -n "${CA_DIR:-}" ]; then
        for file in /build/ca/*; do
          # Debian's tool reads only files with this ending.
          cp "$file" "$CA_DIR/${file##*/}.crt"
        done
        "$CA_COMMAND"
      fi
    }
  prepare-node.sh: |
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
  start-driver-manager.sh: |
    #!/bin/sh
    set -eu

    # With eviction on, the manager ends by uncordoning the node, whoever cordoned
    # it. With no module there is nothing to evict, and a cordon is likely someone's
    # own. One that an interrupted manager left stays too, which is the safer error.
    [ -f /sys/module/nvidia/refcnt ] || export ENABLE_GPU_POD_EVICTION=false

    # The Driver Toolkit builds these only with the driver, so a lost one calls for a whole reload.
    for module in ${EXTRA_MODULES:-}; do
      [ -d "/sys/module/$module" ] || rm -f /run/nvidia/nvidia-driver.state
    done

    exec driver-manager uninstall_driver
  start-driver.sh: |
    #!/bin/sh
    set -eu
    . /gpuloom/packages.sh

    # What a killed pod left behind.
    rm -f /run/nvidia/validations/.driver-ctr-ready /run/nvidia/validations/.driver-daemons-status

    # Some images never write this file, so an earlier driver's digest would stay,
    # and a return to that driver would keep the wrong modules.
    if ! grep -qsxF "$DRIVER_CONFIG_DIGEST" /run/nvidia/nvidia-driver.state; then
      rm -f /run/nvidia/nvidia-driver.state
    fi

    prepare_packages
    exec "$@"
  start-sidecar.sh: |
    #!/bin/sh
    # Runs a command that builds a module against the driver beside it.
    . /gpuloom/wait.sh
    . /gpuloom/packages.sh

    driver_is_mounted() {
      [ -f /run/nvidia/validations/.driver-ctr-ready ] && [ -d /run/nvidia/driver/usr/src ] && return
      cause='the nvidia-driver container is not ready; see its log'
      return 1
    }

    wait_for 'the driver' driver_is_mounted
    set -e
    prepare_packages
    exec "$@"
  start-toolkit.sh: |
    #!/bin/sh
    set -eu

    # systemd knows a device by its link in /dev/char, and NVIDIA's driver makes
    # none. Without them, running containers lose their GPUs at a daemon-reload.
    # link NAME MAJOR MINOR
    link() {
      [ -z "$2" ] || ln -sf "${NVIDIA_DEV_ROOT%/}/dev/$1" "/host-dev-char/$2:$3"
    }

    major() {
      awk -v name="$1" '$2 == name { print $1; exit }' /proc/devices
    }

    link nvidiactl 195 255
    link nvidia-modeset 195 254
    link nvidia-uvm "$(major nvidia-uvm)" 0
    link nvidia-uvm-tools "$(major nvidia-uvm)" 1

    caps=$(major nvidia-caps)
    # link_caps PATTERN links MIG's devices, those of instances yet to be made included.
    link_caps() {
      grep -Es "$1" /proc/driver/nvidia-caps/mig-minors | while read -r _ cap; do
        link "nvidia-caps/nvidia-cap$cap" "$caps" "$cap"
      done
    }
    link_caps '^(config|monitor) '

    for device in "$DEV_ROOT_CTR_PATH"/dev/nvidia[0-9]*; do
      [ -e "$device" ] || continue
      link "${device##*/}" 195 "${device##*/nvidia}"
      link_caps "^gpu${device##*/nvidia}/"
    done

    # Some versions of containerd stop a container that restarts them in its first moments.
    sleep 5
    exec nvidia-ctk-installer
  toolkit-alive.sh: |
    #!/bin/sh
    # The toolkit's liveness probe. The driver manager restarts the toolkit for a
    # new driver only if the old one was still loaded; this covers the other cases.
    . /gpuloom/toolkit-spec.sh

    if [ "$(cat /run/gpuloom/driver-source)" = container ] && [ ! -f /host/run/nvidia/validations/.driver-ctr-ready ]; then
      exit 0 # A restart now would find half a driver.
    fi
    if toolkit_spec_is_stale; then
      echo 'the toolkit was set up for another version of the driver'
      exit 1
    fi
  toolkit-spec.sh: |
    # shellcheck shell=sh

    # The toolkit writes this description of the driver's files once, when it starts.
    toolkit_spec=/host/run/cdi/management.nvidia.com-gpu.yaml

    toolkit_spec_is_stale() {
      [ -f /host/sys/module/nvidia/version ] &&
        grep -qs 'libcuda\.so\.[0-9]*\.' "$toolkit_spec" &&
        ! grep -qF "libcuda.so.$(cat /host/sys/module/nvidia/version)" "$toolkit_spec"
    }
  validator.sh: |
    #!/bin/sh
    . /gpuloom/wait.sh
    . /gpuloom/driver.sh

    # A socket's file outlives a killed plugin, so this looks for a live connection
    # to it (state 03). The kubelet holds one for as long as it is being served.
    plugin_serves() {
      grep -Eq " 03 +[0-9]+ $PLUGIN_SOCKET\$" /proc/net/unix && return
      cause='the kubelet is not connected to the plugin; see the log of its pod on this node'
      return 1
    }

    case $1 in
    wait-for-plugin)
      wait_for 'the plugin' plugin_serves
      ;;
    ready)
      # The plugin first: while it is paused, a question to the driver could block a GPU reset.
      plugin_serves && driver_answers && exit
      printf '%s\n' "$cause"
      exit 1
      ;;
    idle)
      echo 'all checks passed; this pod is Ready while the driver answers and the plugin serves'
      idle
      ;;
    esac
  wait-for-driver.sh: |
    #!/bin/sh
    . /gpuloom/wait.sh
    . /gpuloom/driver.sh

    wait_for 'the driver' driver_answers
  wait-for-mofed.sh: |
    #!/bin/sh
    # The driver manager would wait for the same without limit, and without saying why.
    . /gpuloom/wait.sh

    mofed_is_ready() {
      grep -qsx 0x15b3 /host/sys/bus/pci/devices/*/vendor || return 0 # No Mellanox card, so no RDMA here.
      if [ "$USE_HOST_MOFED" = true ]; then
        [ -d /host/sys/module/mlx5_core ] && [ -d /host/usr/src/ofa_kernel ] && return
        cause='the host lacks the module mlx5_core, or its sources in /usr/src/ofa_kernel'
      else
        [ -f /host/run/mellanox/drivers/.driver-ready ] && return
        cause="no MOFED container of NVIDIA's Network Operator is ready here; if the host has MOFED, set nvidia.driver.hostMOFED"
      fi
      return 1
    }

    wait_for MOFED mofed_is_ready
  wait.sh: |
    # shellcheck shell=sh
    # Bounded waits. A check is a function that fails with its reason in $cause.
    set -u

    # Process 1 would ignore the signal, and hold up whoever waits for this pod to go.
    trap 'exit 143' TERM INT

    # fail MESSAGE
    fail() {
      printf '%s\n' "$1" >&2
      printf '%s\n' "$1" >/dev/termination-log
      exit 1
    }

    # wait_for WHAT CHECK
    wait_for() {
      deadline=$(($(date +%s) + WAIT_SECONDS))
      cause='' logged=''
      until "$2"; do
        if [ "$(date +%s)" -ge "$deadline" ]; then
          fail "gave up waiting for $1 after $WAIT_SECONDS s: $cause"
        fi
        if [ "$cause" != "$logged" ]; then
          printf 'waiting for %s: %s\n' "$1" "$cause"
          logged=$cause
        fi
        sleep 1
      done
      printf 'done waiting for %s\n' "$1"
    }

    # idle keeps a container running for its probe.
    idle() {
      while :; do
        sleep 3600 &
        wait
      done
    }
  with-driver-root.sh: |
    #!/bin/sh
    # Runs a command with the roots of the driver that wait-for-driver found.
    set -eu

    read -r driver_source </run/gpuloom/driver-source
    if [ "$driver_source" = container ]; then
      export IS_HOST_DRIVER=false NVIDIA_DRIVER_ROOT=/run/nvidia/driver DRIVER_ROOT_CTR_PATH=/driver-root
    else
      export IS_HOST_DRIVER=true NVIDIA_DRIVER_ROOT=/ DRIVER_ROOT_CTR_PATH=/host
    fi
    export NVIDIA_DEV_ROOT="$NVIDIA_DRIVER_ROOT" DEV_ROOT_CTR_PATH="$DRIVER_ROOT_CTR_PATH"
    # For the MIG manager: only a host's driver has services of the host using it.
    export WITH_SHUTDOWN_HOST_GPU_CLIENTS="$IS_HOST_DRIVER"
    exec "$@"
