# shellcheck shell=sh
# For the kubectl image, with the tools that copy-shell left.
PATH=$PATH:/shell
. /gpuloom/wait.sh

# api VERB KIND NAME ARGS... leaves kubectl's output in $output.
api() {
  # Not --request-timeout: with that flag kubectl ignores the pod's token.
  output=$(timeout 60 kubectl "$@" 2>&1) || fail "cannot $1 $2 $3: ${output:-no answer in 60 s}"
}
