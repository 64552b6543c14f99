package finding

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/gpuloom/gpuloom/internal/tool/layout"
)

// JSON returns the report with [] for each empty list.
func (r Report) JSON() (string, error) {
	whole := Report{Nodes: []Node{}, Findings: append([]Finding{}, r.Findings...)}
	for _, node := range r.Nodes {
		whole.Nodes = append(whole.Nodes, Node{node.Name, append([]string{}, node.GPUs...), append([]string{}, node.Pods...)})
	}
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(whole)
	return text.String(), err
}

// Text returns the report for people to read. Nodes with the same pods or the same finding are listed together.
func (r Report) Text(page Page, colour bool) string {
	var text strings.Builder
	var rows groups[[2]string]
	for _, node := range r.Nodes {
		rows.add([2]string{cmp.Or(strings.Join(node.GPUs, ", "), "none"), cmp.Or(strings.Join(node.Pods, ", "), "none")}, node.Name)
	}
	for _, row := range rows.keys {
		text.WriteString(layout.Wrap("", layout.SomeOf(rows.nodes[row])) + layout.Wrap("  GPUs: ", row[0]) + layout.Wrap("  pods: ", row[1]))
	}

	var findings groups[Finding]
	for _, f := range r.Findings {
		node := f.Node
		f.Node = ""
		findings.add(f, node)
	}
	counts := map[Severity]int{}
	for _, f := range findings.keys {
		counts[f.Severity]++
		fmt.Fprintf(&text, "\n%s: %s\n", f.Severity.painted(colour), f.ID)
		if nodes := findings.nodes[f]; nodes != nil {
			text.WriteString(layout.Wrap("  on:  ", layout.SomeOf(nodes)))
		}
		text.WriteString(layout.Wrap("  why: ", f.Message))
		if f.Fix != "" {
			text.WriteString(layout.Wrap("  fix: ", f.Fix))
		}
		fmt.Fprintf(&text, "  see: %s#%s\n", page, f.ID)
	}
	fmt.Fprintf(&text, "\n%s, %s\n", layout.Count(counts[Error], "error"), layout.Count(counts[Warning], "warning"))
	return strings.TrimPrefix(text.String(), "\n")
}

func (s Severity) painted(colour bool) string {
	if !colour {
		return string(s)
	}
	return "\x1b[1;" + map[Severity]string{Error: "31", Warning: "33", Info: "36"}[s] + "m" + string(s) + "\x1b[0m"
}

// groups holds the nodes of each key, and the keys in the order they came.
type groups[K comparable] struct {
	keys  []K
	nodes map[K][]string
}

func (g *groups[K]) add(key K, node string) {
	if g.nodes == nil {
		g.nodes = map[K][]string{}
	}
	if _, known := g.nodes[key]; !known {
		g.keys, g.nodes[key] = append(g.keys, key), nil
	}
	if node != "" {
		g.nodes[key] = append(g.nodes[key], node)
	}
}
