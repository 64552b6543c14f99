// Package marks matches a node's labels against those that a profile or runtime lists.
package marks

import (
	"maps"
	"slices"
	"strings"

	"github.com/gpuloom/gpuloom/internal/model/lists"
)

// AnyValue stands for any value of a label. No real label can have it.
const AnyValue = "*"

// All reports whether the labels have every one of the marks, which is so if there are none.
func All(marks, labels map[string]string) bool { return count(marks, labels) == len(marks) }

// Any reports whether the labels have one of the marks.
func Any(marks, labels map[string]string) bool { return count(marks, labels) > 0 }

// AllBut reports whether the labels have every mark of when, and none of unless.
func AllBut(when, unless, labels map[string]string) bool {
	return All(when, labels) && !Any(unless, labels)
}

func count(marks, labels map[string]string) (found int) {
	for key, wanted := range marks {
		if value, has := labels[key]; has && (wanted == AnyValue || wanted == value) {
			found++
		}
	}
	return found
}

// Text writes the marks as a label selector does.
func Text(marks map[string]string) string {
	return strings.Join(lists.Map(slices.Sorted(maps.Keys(marks)), func(key string) string {
		return strings.TrimSuffix(key+"="+marks[key], "="+AnyValue)
	}), ",")
}
