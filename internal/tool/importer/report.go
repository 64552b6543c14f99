package importer

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gpuloom/gpuloom/internal/model/lists"
	"github.com/gpuloom/gpuloom/internal/tool/layout"
)

// Fate says what became of a key.
type Fate string

const (
	// Lost is for a key that did something which the spec does not do.
	Lost Fate = "Not carried over"
	// Unknown is for a key of which import cannot say what it did.
	Unknown Fate = "Not understood"
	// Needless is for a key whose job gpuloom does in its own way, or that serves a part which gpuloom does not have.
	Needless Fate = "Not carried over, and not needed"
	// Kept is for an object that the spec relies on, or that has nothing to do with the move.
	Kept Fate = "Keep these beside the spec"
	// NoEffect is only for a key that the chart is known not to act on.
	NoEffect Fate = "Had no effect"
)

// Note is about one key. It does not repeat the value, which may be a credential.
type Note struct {
	Fate Fate
	File string
	Line int
	Key  string
	Why  string
}

func (im *importer) note(n *node, fate Fate, format string, args ...any) {
	n.settled = true
	if !im.spend(noteCost) {
		return
	}
	im.notes = append(im.notes, Note{fate, n.file, n.line, n.path(), fmt.Sprintf(format, args...)})
}

// caution records something that can leave the cluster without GPUs unless the user sees to it.
func (im *importer) caution(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(im.cautions, text) {
		im.cautions = append(im.cautions, text)
	}
}

// Report is everything but the spec, for a terminal. What matters most comes first, and the check of the nodes comes last.
func (r *Result) Report() string {
	bullet := func(text string) string { return layout.Wrap("  - ", text) }
	steps := make([]string, len(r.Steps))
	for i, step := range r.Steps {
		steps[i] = layout.Wrap(fmt.Sprintf("  %d. ", i+1), step)
	}
	var sections []string
	add := func(title string, entries []string) {
		if len(entries) > 0 {
			sections = append(sections, title+":\n"+strings.Join(entries, ""))
		}
	}
	add("Check these before you apply the spec", lists.Map(r.Cautions, bullet))
	add(string(Lost), r.entries(Lost))
	add(string(Unknown), r.entries(Unknown))
	add(string(Kept), r.entries(Kept))
	add("Worth knowing", lists.Map(r.Warnings, bullet))
	add(string(Needless), r.entries(Needless))
	add(string(NoEffect), r.entries(NoEffect))
	add("Cut-over order (`gpuloom explain docs/migrating.md`)", steps)
	add("Your nodes", lists.Map(r.Coverage, bullet))
	return strings.Join(sections, "\n")
}

// entries lists the keys of one fate. Keys that have the same explanation share it.
func (r *Result) entries(fate Fate) []string {
	var reasons []string
	places := map[string][]string{}
	for _, note := range r.Notes {
		if note.Fate != fate {
			continue
		}
		if places[note.Why] == nil {
			reasons = append(reasons, note.Why)
		}
		places[note.Why] = append(places[note.Why], layout.Wrap("  ", fmt.Sprintf("%s (%s:%d)", note.Key, note.File, note.Line)))
	}
	return lists.Map(reasons, func(why string) string { return strings.Join(places[why], "") + layout.Wrap("      ", why) })
}
