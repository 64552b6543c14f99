// Package lists has the few functions on slices that the standard library lacks. Each returns nil for no results.
package lists

// Map converts each item.
func Map[T, U any](items []T, convert func(T) U) (converted []U) {
	for _, item := range items {
		converted = append(converted, convert(item))
	}
	return converted
}

// Where returns the items that meet a condition.
func Where[S ~[]T, T any](items S, meets func(T) bool) (kept S) {
	for _, item := range items {
		if meets(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

// First returns the first item that meets a condition.
func First[T any](items []*T, meets func(*T) bool) *T {
	for _, item := range items {
		if meets(item) {
			return item
		}
	}
	return nil
}
