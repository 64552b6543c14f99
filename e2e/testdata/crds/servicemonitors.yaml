# Just the fields that gpuloom writes, with the names and types of prometheus-operator v0.96.0's Go API.
# The API server refuses any other, so compare a new field with that API before adding it.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: servicemonitors.monitoring.coreos.com}
spec:
  group: monitoring.coreos.com
  scope: Namespaced
  names: {kind: ServiceMonitor, plural: servicemonitors}
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        required: [spec]
        properties:
          spec:
            type: object
            required: [selector, endpoints]
            properties:
              jobLabel: {type: string}
              selector:
                type: object
                required: [matchLabels]
                properties:
                  matchLabels: {type: object, additionalProperties: {type: string}}
              endpoints:
                type: array
                minItems: 1
                items:
                  type: object
                  required: [port]
                  properties:
                    port: {type: string}
                    interval: {type: string, pattern: '^([0-9]+(ms|[smhdwy]))+$'}
                    honorLabels: {type: boolean}
                    relabelings:
                      type: array
                      items:
                        type: object
                        required: [targetLabel]
                        properties:
                          action: {type: string, enum: [replace]}
                          sourceLabels: {type: array, items: {type: string}}
                          targetLabel: {type: string}
