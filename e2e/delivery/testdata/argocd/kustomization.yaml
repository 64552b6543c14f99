apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: argocd
resources:
- repo-server.yaml
components:
- ../../../../functions/argocd/sidecar
images:
- name: registry.example.com/gpuloom
  newName: registry.example.com/platform/gpuloom
  newTag: v1
