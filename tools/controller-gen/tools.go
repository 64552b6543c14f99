//go:build tools

// Package tools pins the API module that NFD's CRDs are generated from.
package tools

import _ "sigs.k8s.io/node-feature-discovery/api/nfd/v1alpha1"
