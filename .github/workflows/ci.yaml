name: CI
on:
  pull_request:
  push:
    branches: [main]
permissions:
  contents: read
jobs:
  ci:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
    - uses: actions/checkout@v4
      with: {persist-credentials: false}
    - uses: actions/setup-go@v5
      # The action would cache the runner's directories, and root builds in its own.
      with: {go-version: "1.26", cache: false}
    - uses: mamba-org/setup-micromamba@v2
    - run: sudo env "PATH=$PATH" .ci/run
