# Adds gpuloom to argocd-repo-server. List this directory under `components`, and name your image under `images`.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
- path: add-sidecar.yaml
  target: {kind: Deployment, name: argocd-repo-server}
