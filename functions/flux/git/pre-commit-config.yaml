# Copy to .pre-commit-config.yaml, and set repo and rev as in the workflow.
repos:
- repo: https://git.example.com/gpuloom.git
  rev: TAG-OR-COMMIT
  hooks:
  - id: gpuloom-render-check
    args: [gpu, -o, gpu/rendered]
