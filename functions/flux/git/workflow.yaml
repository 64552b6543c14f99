# Copy to .github/workflows/gpuloom.yaml, and set the two variables.
name: gpuloom
on:
  pull_request:
  push:
    branches: [main]
permissions:
  contents: read
env:
  GPULOOM_REPO: https://git.example.com/gpuloom.git
  GPULOOM_REV: TAG-OR-COMMIT
jobs:
  check:
    runs-on: ubuntu-24.04
    steps:
    - uses: actions/checkout@v4
    - uses: actions/setup-go@v5
      with: {go-version: "1.26", cache: false}
    - name: Install gpuloom
      run: |
        git clone --quiet "$GPULOOM_REPO" "$RUNNER_TEMP/gpuloom"
        cd "$RUNNER_TEMP/gpuloom"
        git checkout --quiet "$GPULOOM_REV"
        go install ./cmd/gpuloom
    - name: Check that the rendered directory matches the spec
      run: gpuloom render gpu -o gpu/rendered --check
