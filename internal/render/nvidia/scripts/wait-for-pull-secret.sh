#!/bin/sh
# OpenShift gives a new account its secret for the internal registry a moment
# late. A pod that was made before then can never pull from there.
. /gpuloom/kubectl.sh

account_has_secret() {
  api get serviceaccount "$ACCOUNT" -o 'jsonpath={.imagePullSecrets[*].name}'
  case $output in *-dockercfg-*) return ;; esac
  cause='enable the internal image registry, or list this build in nvidia.driver.toolkitImages'
  return 1
}

check() {
  api get pod "$POD_NAME" -o 'jsonpath={.spec.imagePullSecrets[*].name}'
  # Any secret here came from the account, or is the user's own choice.
  [ -z "$output" ] || return 0
  wait_for "the account's pull secret" account_has_secret
  api delete pod "$POD_NAME" --wait=false
  fail 'this pod was made before its account had a pull secret, and is being replaced'
}

# In the background, because a shell handles no signal while it waits for kubectl.
check &
wait $!
