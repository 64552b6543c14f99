# RKE2 on Ubuntu, compiling the driver behind a proxy that has its own certificate authority.
apiVersion: gpuloom.dev/v1alpha1
kind: GPUStack
metadata: {name: gpu}
spec:
  profile: ubuntu
  runtime: rke2
  osVersions: ["24.04"]
  nvidia:
    driver:
      build:
        proxy:
          http: http://proxy.example.com:3128
          https: http://proxy.example.com:3128
          noProxy: .example.com,10.0.0.0/8
        caConfigMap: proxy-ca
