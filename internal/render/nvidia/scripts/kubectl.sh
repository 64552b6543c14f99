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
