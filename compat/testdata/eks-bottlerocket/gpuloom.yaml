# Bottlerocket runs the plugin itself, so this adds only labels, metrics and a validator.
apiVersion: gpuloom.dev/v1alpha1
kind: GPUStack
metadata: {name: gpu}
spec:
  profile: eks-bottlerocket
  nvidia:
    metrics: {enabled: true}
