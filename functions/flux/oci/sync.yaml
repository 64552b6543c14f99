# Applies what `gpuloom push oci://registry.example.com/gpu-stack:production` pushed.
apiVersion: source.toolkit.fluxcd.io/v1
kind: OCIRepository
metadata:
  name: gpu
  namespace: flux-system
spec:
  url: oci://registry.example.com/gpu-stack
  ref: {tag: production}
  interval: 5m
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: gpu
  namespace: flux-system
spec:
  sourceRef: {kind: OCIRepository, name: gpu}
  path: ./
  interval: 10m
  prune: true
