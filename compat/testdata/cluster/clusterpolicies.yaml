items:
- metadata: {name: cluster-policy}
  status:
    state: notReady
    conditions: [{type: Error, status: "True", reason: ReconcileFailed, message: no driver image}]
