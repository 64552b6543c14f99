# Read by Argo CD's plugin server in the sidecar. `make image` puts it in the image; it is not a cluster object.
apiVersion: argoproj.io/v1alpha1
kind: ConfigManagementPlugin
metadata:
  name: gpuloom
spec:
  discover:
    fileName: gpuloom.yaml
  generate:
    command: [/usr/local/bin/gpuloom, argocd, generate]
