# kustomize build --enable-alpha-plugins --enable-exec examples/kustomize
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
generators:
- gpuloom.yaml
