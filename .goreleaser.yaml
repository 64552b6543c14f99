version: 2
project_name: gpuloom
# dist/image belongs to `make image`, and --clean empties this directory.
dist: dist/packages
builds:
- main: ./cmd/gpuloom
  targets: [linux_amd64, linux_arm64, darwin_amd64, darwin_arm64, windows_amd64, windows_arm64]
  env: [CGO_ENABLED=0]
  # `gpuloom version` reads what Go records from Git, whatever GOFLAGS says.
  flags: [-trimpath, -buildvcs=true]
  ldflags: [-s -w]
  mod_timestamp: "{{ .CommitTimestamp }}"
archives:
- formats: [tar.gz]
  format_overrides:
  - {goos: windows, formats: [zip]}
  files: [README.md, NOTICE]
