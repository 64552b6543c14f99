# As commit fc506e1 rendered it for a host's driver on Ubuntu, with runtime: rke2. Never edit this file.
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: nvidia-toolkit
  namespace: gpu-system
  labels:
    app.kubernetes.io/managed-by: gpuloom
    app.kubernetes.io/name: nvidia-toolkit
    app.kubernetes.io/part-of: gpuloom
spec:
  selector:
    matchLabels:
      gpuloom.dev/workload: nvidia-toolkit
  template:
    metadata:
      labels:
        app: nvidia-container-toolkit-daemonset
        app.kubernetes.io/managed-by: gpuloom
        app.kubernetes.io/name: nvidia-toolkit
        app.kubernetes.io/part-of: gpuloom
        gpuloom.dev/one-per-node: nvidia-toolkit
        gpuloom.dev/workload: nvidia-toolkit
      annotations:
        cluster-autoscaler.kubernetes.io/enable-ds-eviction: "false"
        gpuloom.dev/config-checksum: sha256-81862236be30b18c
    spec:
      volumes:
      - name: host-root
        hostPath:
          path: /
      - name: state
        emptyDir: {}
      - name: scripts
        configMap:
          name: nvidia-scripts
          items:
          - key: driver.sh
            path: driver.sh
          - key: host-driver.sh
            path: host-driver.sh
          - key: start-toolkit.sh
            path: start-toolkit.sh
          - key: toolkit-alive.sh
            path: toolkit-alive.sh
          - key: toolkit-spec.sh
            path: toolkit-spec.sh
          - key: wait-for-driver.sh
            path: wait-for-driver.sh
          - key: wait.sh
            path: wait.sh
          - key: with-driver-root.sh
            path: with-driver-root.sh
      - name: toolkit-lock
        hostPath:
          path: /run/nvidia/toolkit
          type: DirectoryOrCreate
      - name: toolkit-dir
        hostPath:
          path: /usr/local/nvidia
          type: DirectoryOrCreate
      - name: dev-char
        hostPath:
          path: /dev/char
      - name: cdi
        hostPath:
          path: /var/run/cdi
      - name: runtime-config
        hostPath:
          path: /etc/containerd
          type: DirectoryOrCreate
      - name: runtime-drop-in
        hostPath:
          path: /etc/containerd/conf.d
          type: DirectoryOrCreate
      - name: runtime-socket
        hostPath:
          path: /run/k3s/containerd
      initContainers:
      - name: wait-for-driver
        image: docker.io/library/busybox:1.37.0-musl
        command:
        - /bin/sh
        - /gpuloom/wait-for-driver.sh
        env:
        - name: NVIDIA_VISIBLE_DEVICES
          value: void
        - name: DRIVER_MODE
          value: preinstalled
        - name: HOST_SMI_PATHS
          value: /usr/bin/nvidia-smi
        - name: WAIT_SECONDS
          value: "600"
        resources:
          requests:
            cpu: "5m"
            memory: "16Mi"
        volumeMounts:
        - name: host-root
          readOnly: true
          mountPath: /host
          mountPropagation: HostToContainer
        - name: state
          mountPath: /run/gpuloom
        - name: scripts
          readOnly: true
          mountPath: /gpuloom
        terminationMessagePolicy: FallbackToLogsOnError
        securityContext:
          privileged: true
          runAsUser: 0
      containers:
      - name: nvidia-toolkit
        image: nvcr.io/nvidia/k8s/container-toolkit:v1.20.0
        command:
        - /bin/sh
        - /gpuloom/with-driver-root.sh
        - /bin/sh
        - /gpuloom/start-toolkit.sh
        env:
        - name: NVIDIA_VISIBLE_DEVICES
          value: void
        - name: ROOT
          value: /usr/local/nvidia
        - name: TOOLKIT_PID_FILE
          value: /run/nvidia/toolkit/toolkit.pid
        - name: CDI_ENABLED
          value: "true"
        - name: NVIDIA_CONTAINER_RUNTIME_MODE
          value: cdi
        - name: NVIDIA_CONTAINER_RUNTIME_MODES_CDI_DEFAULT_KIND
          value: management.nvidia.com/gpu
        - name: NVIDIA_RUNTIME_SET_AS_DEFAULT
          value: "false"
        - name: RUNTIME
          value: containerd
        - name: RUNTIME_CONFIG
          value: /runtime/config-dir/config.toml
        - name: RUNTIME_DROP_IN_CONFIG
          value: /runtime/config-dir.d/99-nvidia.toml
        - name: RUNTIME_DROP_IN_CONFIG_HOST_PATH
          value: /etc/containerd/conf.d/99-nvidia.toml
        - name: RUNTIME_SOCKET
          value: /runtime/sock-dir/containerd.sock
        resources:
          requests:
            cpu: "10m"
            memory: "64Mi"
        volumeMounts:
        - name: toolkit-lock
          mountPath: /run/nvidia/toolkit
        - name: toolkit-dir
          mountPath: /usr/local/nvidia
        - name: dev-char
          mountPath: /host-dev-char
        - name: cdi
          mountPath: /var/run/cdi
        - name: scripts
          readOnly: true
          mountPath: /gpuloom
        - name: runtime-config
          mountPath: /runtime/config-dir
        - name: runtime-drop-in
          mountPath: /runtime/config-dir.d
        - name: runtime-socket
          mountPath: /runtime/sock-dir
        - name: host-root
          readOnly: true
          mountPath: /host
          mountPropagation: HostToContainer
        - name: state
          readOnly: true
          mountPath: /run/gpuloom
        livenessProbe:
          exec:
            command:
            - /bin/sh
            - /gpuloom/toolkit-alive.sh
          initialDelaySeconds: 60
          timeoutSeconds: 10
        terminationMessagePolicy: FallbackToLogsOnError
        securityContext:
          privileged: true
          seLinuxOptions:
            level: s0
          runAsUser: 0
      serviceAccountName: nvidia-toolkit
      automountServiceAccountToken: false
      hostPID: true
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
            - matchExpressions:
              - key: nvidia.com/gpu.present
                operator: In
                values:
                - "true"
              - key: nvidia.com/gpu.deploy.operands
                operator: NotIn
                values:
                - "false"
              - key: nvidia.com/gpu.workload.config
                operator: NotIn
                values:
                - vm-passthrough
                - vm-vgpu
              - key: feature.node.kubernetes.io/system-os_release.ID
                operator: In
                values:
                - ubuntu
              - key: nvidia.com/gpu.deploy.container-toolkit
                operator: NotIn
                values:
                - "false"
                - paused-for-driver-upgrade
                - paused-for-mig-change
                - paused-for-mig-change_paused-for-driver-upgrade
              - key: kubernetes.io/os
                operator: In
                values:
                - linux
              - key: eks.amazonaws.com/compute-type
                operator: NotIn
                values:
                - auto
                - fargate
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
          - labelSelector:
              matchLabels:
                gpuloom.dev/one-per-node: nvidia-toolkit
            topologyKey: kubernetes.io/hostname
            namespaceSelector: {}
      tolerations:
      - operator: Exists
      priorityClassName: system-node-critical
  updateStrategy:
    type: OnDelete
  minReadySeconds: 60
