version: "2"
linters:
  default: standard
  enable: [errorlint, misspell, unconvert, unparam, usestdlibvars]
  settings:
    staticcheck:
      dot-import-whitelist: [github.com/gpuloom/gpuloom/internal/dev/stacktest]
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
