#!/bin/sh
# The MIG manager keeps running after a failed change, and only a label tells.
. /gpuloom/kubectl.sh

[ "$1" = ready ] || idle
api get node "$NODE_NAME" -o 'jsonpath={.metadata.labels.nvidia\.com/mig\.config\.state}'
[ "$output" = success ] && exit
echo "the MIG layout's state is ${output:-not known yet}; see the log of the nvidia-mig-manager container"
exit 1
