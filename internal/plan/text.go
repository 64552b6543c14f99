package plan

import (
	"fmt"
	"iter"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/gpuloom/gpuloom/internal/input/decode"
	"github.com/gpuloom/gpuloom/internal/model/catalog"
	"github.com/gpuloom/gpuloom/internal/model/marks"
)

func (p planner) labels(field string, labels map[string]string) map[string]string {
	for key, value := range sorted(labels) {
		p.labelKey(decode.Entry(field, key), key)
		p.labelValue(decode.Entry(field, key), value)
	}
	return labels
}

// marks checks labels whose value may be "*".
func (p planner) marks(field string, labels map[string]string) {
	for key, value := range sorted(labels) {
		p.labelKey(decode.Entry(field, key), key)
		if value != marks.AnyValue {
			p.labelValue(decode.Entry(field, key), value)
		}
	}
}

func (p planner) labelKey(field, key string) {
	if len(validation.IsQualifiedName(key)) > 0 {
		p.Errorf(field, "%.80q is not a label key; write it like example.com/name", key)
	}
}

func (p planner) labelValue(field, value string) {
	if !isLabelValue(value) {
		p.Errorf(field, "%.80q is not a label value; use up to 63 letters, digits, '-', '_' and '.'", value)
	}
}

func isLabelValue(value string) bool { return len(validation.IsValidLabelValue(value)) == 0 }

func (p planner) dnsLabel(field, name string) {
	if len(validation.IsDNS1123Label(name)) > 0 {
		p.Errorf(field, "%.80q is not a valid name; use up to 63 lower-case letters, digits and '-'", name)
	}
}

// objectName checks the name, if any, of an object that the user supplies.
func (p planner) objectName(field, name string) string {
	if name != "" && len(validation.IsDNS1123Subdomain(name)) > 0 {
		p.Errorf(field, "%.80q is not an object's name; use lower-case letters, digits, '-' and '.'", name)
	}
	return name
}

func matches(pattern, text string) bool { return catalog.Pattern(pattern).MatchString(text) }

// found starts the message about a wrong value in a required field: it quotes the value, or says that it is missing.
func found(word string) string {
	if word == "" {
		return "missing"
	}
	return fmt.Sprintf("found %.80q", word)
}

// sorted ranges over a map in the order of its keys, so that messages and output are stable.
func sorted[V any](m map[string]V) iter.Seq2[string, V] {
	return func(yield func(string, V) bool) {
		for _, key := range slices.Sorted(maps.Keys(m)) {
			if !yield(key, m[key]) {
				return
			}
		}
	}
}
