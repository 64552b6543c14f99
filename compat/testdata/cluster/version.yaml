gitVersion: v1.34.3
