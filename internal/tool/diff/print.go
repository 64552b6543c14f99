package diff

import (
	"fmt"
	"strings"

	"github.com/gpuloom/gpuloom/internal/tool/layout"
)

const (
	noChange  = "No changes.\n"
	pruneNote = "With pruning on, Argo CD and Flux remove what is gone, but for Namespaces and\nCRDs. With kubectl:"
)

func (r *Report) summary() string {
	disturbing := 0
	for _, change := range r.Pods {
		if change.Disturbs != "" {
			disturbing++
		}
	}
	switch {
	case len(r.Pods) == 0:
		return "No pod restarts."
	case disturbing == 0:
		return layout.Count(len(r.Pods), "change") + " to pods. Running GPU jobs are not disturbed."
	}
	return fmt.Sprintf("%s to pods, of which %d can disturb running GPU jobs.", layout.Count(len(r.Pods), "change"), disturbing)
}

type section struct {
	title string
	lines []string
}

func (r *Report) sections() []section {
	var filled []section
	for _, s := range []section{
		{"Changed files that restart no pod, and apply from its next start", r.Files},
		{"Permissions", r.Permissions}, {"Images", r.Images}, {"Other objects", r.Objects},
	} {
		if len(s.lines) > 0 {
			filled = append(filled, s)
		}
	}
	return filled
}

func (r *Report) unchanged() bool { return len(r.Pods) == 0 && len(r.sections()) == 0 }

// Text is the report for a terminal. apply is the command that applies the new stack.
func (r *Report) Text(apply string) string {
	if r.unchanged() {
		return noChange
	}
	var text strings.Builder
	text.WriteString(r.summary() + "\n")
	if len(r.Pods) > 0 {
		text.WriteString("\nPods\n")
	}
	for _, change := range r.Pods {
		text.WriteString(layout.Wrap("  ", change.Workload+" "+change.Verb))
		if change.Detail != "" {
			text.WriteString(layout.Wrap("    ", change.Detail))
		}
		if change.Disturbs != "" {
			text.WriteString(layout.Wrap("    ! ", change.Disturbs))
		}
	}
	for _, s := range r.sections() {
		text.WriteString("\n" + s.title + "\n")
		for _, line := range s.lines {
			text.WriteString(layout.Wrap("  "+line[:2], line[2:]))
		}
	}
	text.WriteString(r.notOursNote())
	if command := r.pruneCommand(apply); command != "" {
		text.WriteString("\n" + pruneNote + "\n\n" + command + "\n")
	}
	return text.String()
}

// Markdown is the report for a pull request.
func (r *Report) Markdown(apply string) string {
	if r.unchanged() {
		return noChange
	}
	cell := strings.NewReplacer("|", `\|`, "\n", " ", "<", "&lt;").Replace
	var text strings.Builder
	fmt.Fprintf(&text, "**%s**\n", r.summary())
	if len(r.Pods) > 0 {
		text.WriteString("\n### Pods\n\n| Workload | Change | Detail | Running GPU jobs |\n|---|---|---|---|\n")
	}
	for _, change := range r.Pods {
		jobs := "not disturbed"
		if change.Disturbs != "" {
			jobs = "**" + change.Disturbs + "**"
		}
		fmt.Fprintf(&text, "| `%s` | %s | %s | %s |\n", cell(change.Workload), change.Verb, cell(change.Detail), jobs)
	}
	for _, s := range r.sections() {
		fmt.Fprintf(&text, "\n### %s\n\n```diff\n%s\n```\n", s.title, strings.Join(s.lines, "\n"))
	}
	text.WriteString(strings.ReplaceAll(r.notOursNote(), "<", "&lt;"))
	if command := r.pruneCommand(apply); command != "" {
		fmt.Fprintf(&text, "\n### Pruning\n\n%s\n\n```sh\n%s\n```\n", pruneNote, command)
	}
	return text.String()
}
