items:
- metadata:
    name: operator
    namespace: gpu-operator
    labels: {app: gpu-operator}
  spec:
    nodeName: gpu
    containers: [{name: operator}]
  status:
    conditions: [{type: Ready, status: "True"}]
- metadata:
    name: plugin
    namespace: gpu-operator
    labels: {app: nvidia-device-plugin-daemonset}
    ownerReferences: [{kind: DaemonSet, uid: plugin, controller: true}]
  spec:
    nodeName: gpu
    containers: [{name: plugin}]
  status:
    conditions: [{type: Ready, status: "True"}]
- metadata:
    name: running
    namespace: team
    ownerReferences: [{kind: Job, uid: job, controller: true}]
  spec:
    nodeName: gpu
    containers:
    - resources:
        limits: {nvidia.com/gpu: 1}
    tolerations: [{operator: Exists}]
    volumes: [{name: scratch, emptyDir: {}}]
- metadata: {name: pending, namespace: team, uid: pending}
  spec:
    resourceClaims: [{name: gpu, resourceClaimName: gpu}]
  status:
    phase: Pending
    conditions: [{type: PodScheduled, status: "False", reason: Unschedulable, message: cannot allocate all claims}]
