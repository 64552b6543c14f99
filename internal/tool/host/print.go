package host

import (
	"errors"
	"slices"
	"strings"

	"github.com/gpuloom/gpuloom/internal/model/lists"
	"github.com/gpuloom/gpuloom/internal/tool/layout"
)

// The parts that can be printed alone.
const (
	Schematic = "schematic"
	Patch     = "patch"
	Pod       = "pod"
)

// Text is a YAML stream of every part, with the prose as comments.
func Text(sections []Section) string {
	var documents []string
	for _, s := range sections {
		prose := comment("", s.title()) + "#\n# The host needs:\n" + bullets(s.Needs)
		for _, files := range s.Talos {
			versions := strings.Join(files.Versions, ", ")
			documents = append(documents,
				prose+"#\n"+comment("", "Schematic for Talos "+versions+". "+strings.Join(files.Notes, " "))+files.Schematic,
				comment("", "Machine config patch for Talos "+versions+".")+files.Patch)
			prose = ""
		}
		if prose != "" {
			prose += "#\n"
		}
		documents = append(documents, prose+"# A workload must:\n"+bullets(append(slices.Clone(s.Workload), "Tolerate the node's taints."))+"#\n"+
			comment("", "Test pod. Run `gpuloom host --only pod | kubectl apply -f -`; "+s.podName()+" completes if it got a GPU"+s.unlessNoNode()+".")+s.Test)
	}
	return strings.Join(documents, "---\n")
}

func (s Section) title() string {
	where := strings.Replace("pool "+strings.Join(s.Pools, ", pool "), "pool "+TopLevel, "nodes in no pool", 1)
	return s.Vendor.Title + " GPUs on " + s.Profile + ": " + where + s.where
}

func (s Section) unlessNoNode() string {
	if s.where == "" {
		return ""
	}
	return ", and stays Pending if you have no such node"
}

func comment(bullet, text string) string {
	first := "# " + bullet
	return strings.ReplaceAll(layout.Wrap(first, text), "\n ", "\n#")
}

// Only returns one part alone. Several test pods are joined into a stream. Several
// schematics or patches are an error, because a node takes only one.
func Only(sections []Section, part string) (string, error) {
	var texts, choices []string
	var first TalosFiles
	for _, s := range sections {
		if part == Pod {
			texts = append(texts, s.Test)
			continue
		}
		for _, files := range s.Talos {
			text := map[string]string{Schematic: files.Schematic, Patch: files.Patch}[part]
			if slices.Contains(texts, text) {
				continue
			}
			if texts == nil {
				first = files
			}
			texts = append(texts, text)
			choices = append(choices, "  --vendor "+s.Vendor.Name+" --pool "+s.Pools[0]+" --os-version "+files.Versions[0])
		}
	}
	switch {
	case part == Pod:
		return strings.Join(texts, "---\n"), nil
	case len(texts) == 0:
		return "", errors.New("only Talos nodes have a " + part + ", and these nodes do not run Talos; leave out --only")
	case len(texts) > 1:
		return "", errors.New("the nodes differ in their " + part + "; choose one with:\n" + strings.Join(choices, "\n"))
	}
	return comment("", "For Talos "+strings.Join(first.Versions, ", ")+". "+strings.Join(first.Notes, " ")) + texts[0], nil
}

func bullets(items []string) string {
	return strings.Join(lists.Map(items, func(item string) string { return comment("- ", item) }), "")
}
