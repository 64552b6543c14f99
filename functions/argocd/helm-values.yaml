# Values for the argo-cd chart, equal to the component in sidecar/. Name your own image.
repoServer:
  extraContainers:
  - name: gpuloom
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
  volumes:
  - {name: gpuloom-tmp, emptyDir: {}}
