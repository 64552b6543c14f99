package spec

import _ "embed"

//go:generate go run ../../internal/dev/generate . schema.json ../../docs/spec.md
//go:embed schema.json
var schema string

// JSONSchema describes a GPUStack, for completion and checking in editors.
func JSONSchema() string { return schema }
