# One cluster, whose spec is gpu/gpuloom.yaml.
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: gpu
  namespace: argocd
spec:
  project: default
  source:
    repoURL: https://git.example.com/platform.git
    targetRevision: main
    path: gpu
    # Named, so that a missing sidecar is an error and the directory is never read as plain YAML.
    plugin: {name: gpuloom}
  destination:
    server: https://kubernetes.default.svc
  syncPolicy:
    automated: {prune: true, selfHeal: true}
