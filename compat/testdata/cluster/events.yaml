items:
- involvedObject: {kind: Pod, namespace: team, name: pending, uid: pending}
  reason: FailedScheduling
  message: cannot allocate all claims
