// Package specedit changes a spec's digests, and leaves every other byte as its author wrote it.
package specedit

import (
	"fmt"
	"maps"
	"reflect"
	"slices"

	"go.yaml.in/yaml/v4"
)

// SetDigests returns a valid spec with spec.images.digests set to digests. It
// parses the result, and refuses unless that is the only change of meaning.
func SetDigests(file string, data []byte, digests map[string]string) ([]byte, error) {
	text, encode := decodeText(data)
	original, err := parse(file, text)
	if err != nil {
		return nil, err
	}
	want, err := withDigests(original, digests)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	// An entry goes last if it can. After a text block that keeps its final line
	// breaks, or one that ends the file without any, it would change that text.
	for _, last := range []bool{true, false} {
		if d, edited := (editor{file, digests, last}).run(original); edited {
			var got map[string]any
			if d.root.Decode(&got) == nil && reflect.DeepEqual(got, want) {
				return encode(d.text), nil
			}
		}
	}
	return nil, fmt.Errorf("%s: cannot write spec.images.digests without changing something else; "+
		"write spec.images as a plain mapping, with no alias, anchor or <<, and with `digests: {}` in it", file)
}

// withDigests is what the edited document must mean. It is untyped so that no key escapes the comparison.
func withDigests(d *document, digests map[string]string) (map[string]any, error) {
	var root map[string]any
	if err := d.root.Decode(&root); err != nil {
		return nil, err
	}
	node := root
	for _, key := range []string{"spec", "images", "digests"} {
		inner, _ := node[key].(map[string]any)
		if inner == nil || key == "digests" {
			inner = map[string]any{}
		}
		node[key], node = inner, inner
	}
	for image, digest := range digests {
		node[image] = digest
	}
	return root, nil
}

type editor struct {
	file    string
	digests map[string]string
	last    bool
}

// run edits in steps, and parses after each, so that no two edits meet.
func (e editor) run(d *document) (*document, bool) {
	digests := []string{"spec", "images", "digests"}
	for _, step := range []struct {
		path  []string
		edits func(mapping) []edit
	}{
		{digests[:1], e.ensure("images")},
		{digests[:2], e.ensure("digests")},
		{digests, e.update(yaml.ScalarNode)},
		{digests, e.update(yaml.AliasNode)},
		{digests, e.add},
		{digests, func(m mapping) []edit { return m.remove(func(image string) bool { return e.digests[image] == "" }) }},
	} {
		m, found := d.find(step.path...)
		if !found {
			return nil, false
		}
		if edits := step.edits(m); len(edits) > 0 {
			var err error
			if d, err = parse(e.file, d.apply(edits)); err != nil {
				return nil, false
			}
		}
	}
	return d, true
}

func (e editor) ensure(key string) func(mapping) []edit {
	return func(m mapping) []edit {
		switch {
		case slices.ContainsFunc(m.entries, func(present entry) bool { return present.key.Value == key }):
			return nil
		case e.last:
			return m.insert(len(m.entries), []string{m.line(key, "")})
		}
		return m.insert(0, []string{m.line(key, "")})
	}
}

// update rewrites the values of one kind that are out of date.
func (e editor) update(kind yaml.Kind) func(mapping) []edit {
	return func(m mapping) []edit {
		var edits []edit
		for _, present := range m.entries {
			old, digest := present.value, e.digests[present.key.Value]
			if old.Kind != kind || digest == "" || digest == old.Value || old.Alias != nil && digest == old.Alias.Value {
				continue
			}
			if kind == yaml.AliasNode {
				digest = m.quoted(digest, old.Alias)
			}
			start, end := m.word(old)
			edits = append(edits, edit{start, end, digest})
		}
		return edits
	}
}

// add puts each new image before the first that sorts after it, so a sorted list stays so.
func (e editor) add(m mapping) []edit {
	before := map[int][]string{}
	for _, image := range slices.Sorted(maps.Keys(e.digests)) {
		if !slices.ContainsFunc(m.entries, func(present entry) bool { return present.key.Value == image }) {
			i := slices.IndexFunc(m.entries, func(present entry) bool { return present.key.Value > image })
			if i < 0 {
				i = len(m.entries)
			}
			before[i] = append(before[i], m.line(image, e.digests[image]))
		}
	}
	var edits []edit
	for _, i := range slices.Sorted(maps.Keys(before)) {
		edits = append(edits, m.insert(i, before[i])...)
	}
	return edits
}
