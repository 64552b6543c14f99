# A merge patch would put the sidecar first, and so make it the container that kubectl picks.
- op: add
  path: /spec/template/spec/containers/-
  value:
    name: gpuloom
    image: registry.example.com/gpuloom:dev
    command: [/var/run/argocd/argocd-cmp-server]
    securityContext:
      runAsUser: 999
      runAsNonRoot: true
      readOnlyRootFilesystem: true
      allowPrivilegeEscalation: false
      capabilities: {drop: [ALL]}
      seccompProfile: {type: RuntimeDefault}
    volumeMounts:
    - {name: var-files, mountPath: /var/run/argocd}
    - {name: plugins, mountPath: /home/argocd/cmp-server/plugins}
    - {name: gpuloom-tmp, mountPath: /tmp}
- op: add
  path: /spec/template/spec/volumes/-
  value: {name: gpuloom-tmp, emptyDir: {}}
