items:
- metadata: {name: plugin, namespace: gpu-operator, uid: plugin}
  spec:
    selector:
      matchLabels: {app: nvidia-device-plugin-daemonset}
    template:
      metadata:
        labels: {app: nvidia-device-plugin-daemonset}
      spec:
        containers: [{name: plugin}]
    updateStrategy: {type: RollingUpdate}
  # Its pod is out of date, so doctor asks for the ControllerRevisions, which are forbidden.
  status: {desiredNumberScheduled: 1, currentNumberScheduled: 1}
