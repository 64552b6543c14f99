# Applies what `gpuloom render gpu -o gpu/rendered` wrote, from the repository that Flux was bootstrapped with.
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: gpu
  namespace: flux-system
spec:
  sourceRef: {kind: GitRepository, name: flux-system}
  path: ./gpu/rendered
  interval: 10m
  prune: true
