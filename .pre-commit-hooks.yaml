- id: gpuloom-render-check
  name: rendered GPU stack matches its spec
  language: golang
  entry: gpuloom render --check
  args: [-o, rendered]
  pass_filenames: false
  # A commit that only deletes a rendered file matches no file pattern.
  always_run: true
