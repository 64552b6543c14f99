package importer

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gpuloom/gpuloom/internal/input/problem"
	"github.com/gpuloom/gpuloom/internal/model/lists"
)

// verdict is what to say of a key that was not carried over.
type verdict struct {
	fate Fate
	why  string
}

// rule says what to report of a key that the chart knows, and of everything below that key.
type rule struct {
	verdict
	// usual is a value that is not reported, because gpuloom already behaves that way.
	usual string
}

// keys is the tree of all the keys that a chart reads. Its leaves have rules.
type keys struct {
	rule     *rule
	children map[string]*keys
	// complete is set on the root of a tree that was checked against the chart's templates, so that a misplaced key is known to do nothing.
	complete bool
}

// add gives a verdict to each of the paths, which are separated by spaces. In a path, a|b.c
// stands for both a.c and b.c. A path may end in =VALUE, which sets the rule's usual value.
func (k *keys) add(fate Fate, why, paths string) {
	for entry := range strings.FieldsSeq(paths) {
		path, usual, _ := strings.Cut(entry, "=")
		k.insert(strings.Split(path, "."), &rule{verdict{fate, why}, usual})
	}
}

func (k *keys) insert(path []string, r *rule) {
	if len(path) == 0 {
		k.rule = r
		return
	}
	if k.children == nil {
		k.children = map[string]*keys{}
	}
	for key := range strings.SplitSeq(path[0], "|") {
		if k.children[key] == nil {
			k.children[key] = &keys{}
		}
		k.children[key].insert(path[1:], r)
	}
}

// carried lists the keys that a converter carries over. One that is still unsettled afterwards
// must have had the wrong form, and is reported so, unless its block has a verdict.
func (k *keys) carried(paths string) {
	k.add(Lost, "Its value does not have the form that the chart expects, so import could not read it. Write the setting in the spec by hand.", paths)
}

// elsewhere lists the keys whose content is read and reported apart.
func (k *keys) elsewhere(paths string) { k.add("", "", paths) }

// patched lists the keys that the spec has no setting for, and that the user can replace with a patch of the component.
func (k *keys) patched(component, paths string) {
	k.add(Lost, fmt.Sprintf("The spec has no such setting. If you still need it, add a patch for %s (`gpuloom explain docs/patches.md`).", component), paths)
}

// score counts the keys that the chart knows, to tell whose values they are.
func (k *keys) score(n *node) int {
	total := 0
	for _, child := range n.children() {
		if known := k.children[child.key]; known != nil {
			total += 1 + known.score(child)
		}
	}
	return total
}

// homes lists the paths at which the chart reads a key of this name. It returns only those nearest to the top.
func (k *keys) homes(key string) []string {
	for level := map[string]*keys{"": k}; len(level) > 0; {
		var paths []string
		below := map[string]*keys{}
		for prefix, block := range level {
			if block.children[key] != nil {
				paths = append(paths, prefix+key)
			}
			for name, child := range block.children {
				if child.children != nil {
					below[prefix+name+"."] = child
				}
			}
		}
		if slices.Sort(paths); len(paths) > 0 {
			return paths
		}
		level = below
	}
	return nil
}

// reportChart is reportRest for an install. It also warns if the values seem to be for another chart.
func (im *importer) reportChart(in install) {
	if in.chart.keys == nil {
		return
	}
	known := *in.chart.keys()
	known.complete = known.complete && !in.copied
	strange := lists.Where(in.values.children(), func(child *node) bool { return known.children[child.key] == nil && child.unsettled() })
	if 2*len(strange) > len(in.values.keys) {
		im.caution("Most of the keys at %s:%d are not those of %s, so the spec has mainly that chart's defaults. Check that these are its values.",
			strange[0].file, strange[0].line, in.chart.name)
	}
	im.reportRest(in.values, &known)
}

// reportRest notes every key that no converter has settled.
func (im *importer) reportRest(values *node, chart *keys) {
	im.reportBelow(values, chart, chart, values.verdict)
}

func (im *importer) reportBelow(n *node, known, chart *keys, block *verdict) {
	for _, child := range n.children() {
		block, next := block, known.children[child.key]
		if child.verdict != nil {
			block = child.verdict
		}
		switch {
		case child.settled || im.exhausted():
		case next == nil && known.rule != nil: // The rule is for whatever else the block holds.
			im.reportKey(child, known.rule, block)
		case next == nil && child.empty() && child.key != n.key:
		case next == nil && block != nil:
			im.note(child, block.fate, "%s", block.why)
		case next == nil:
			im.reportStranger(child, known, chart)
		case next.children != nil && child.shape == mapping:
			im.reportBelow(child, next, chart, block)
		case next.rule != nil:
			im.reportKey(child, next.rule, block)
		case child.unsettled():
			im.note(child, Lost, "The chart expects a mapping of keys here, and this is something else. Correct it and import again.")
		}
	}
}

func (im *importer) reportKey(n *node, r *rule, block *verdict) {
	switch {
	case r.fate == "" || !n.unsettled() || n.shape == scalar && n.value == r.usual:
	case block != nil && n.shape == mapping && restatesStock(n):
	case (block != nil || r.fate == Needless) && (n.key == "repository" || n.key == "image") && restatesStock(n):
	case block != nil:
		im.note(n, block.fate, "%s", block.why)
	case (n.key == "env" || n.key == "volumes") && n.shape == list:
		for _, variable := range n.items {
			if variable.unsettled() {
				im.note(variable, r.fate, "%s", r.why)
			}
		}
	case r.fate == NoEffect:
		im.noteIgnored(n, r.why)
	default:
		im.note(n, r.fate, "%s", r.why)
	}
}

// restatesStock reports whether a key of a part that does not run only turns it off, or names upstream's own image for it.
func restatesStock(n *node) bool {
	switch {
	case n.shape == mapping:
		return !slices.ContainsFunc(n.children(), func(child *node) bool { return !child.empty() && !restatesStock(child) })
	case n.key == "repository" || n.key == "image":
		return strings.HasPrefix(n.parent.field("repository").value, "nvcr.io/nvidia")
	}
	return (n.key == "enabled" || n.key == "enable") && n.isFalse() || n.key == "imagePullPolicy" && n.value == "IfNotPresent"
}

// reportStranger is for a key that the chart's tree lacks. Another version of the chart may read it, so only one that is plainly misplaced had no effect.
func (im *importer) reportStranger(n *node, siblings, chart *keys) {
	homes, hint := chart.homes(n.key), ""
	if near := problem.Nearest(n.key, slices.Sorted(maps.Keys(siblings.children))); near != "" {
		hint = fmt.Sprintf(" If you meant %q, correct it and import again.", near)
	}
	if chart.complete && (n.key == n.parent.key || len(homes) > 0 && len(homes) <= 4) {
		im.noteIgnored(n, "The chart does not read this key here."+cmp.Or(whereItBelongs(n, homes), hint))
		return
	}
	im.note(n, Unknown, "Import does not know this key, so the spec has nothing of it. It may be a slip, or belong to another version of the chart.%s", hint)
}

// relativeKeys take their meaning from the block that holds them, as commonKeys do. One in another block is about something else.
var relativeKeys = strings.Fields(`enable enabled env args config labels repository imagePullPolicy create data default type mode root strategy force
	deleteEmptyDir timeoutSeconds podSelector interval metrics logging initContainer plugin master worker gc controller kubeletPlugin rollingUpdate`)

// whereItBelongs is a sentence, with a space before it, on where a misplaced key would mean the same. It is empty if there is no such place.
func whereItBelongs(n *node, homes []string) string {
	switch forAllPods := "daemonsets." + n.key; {
	case n.key == n.parent.key:
		return " It repeats the name of its block."
	case slices.Contains(homes, forAllPods) && n.parent.key != "operator":
		return " It belongs at " + forAllPods + ", which is for all of the operator's DaemonSets."
	case len(homes) != 1:
	case homes[0] == n.key:
		return " It belongs at the top level."
	case !slices.Contains(commonKeys, n.key) && !slices.Contains(relativeKeys, n.key):
		return " It belongs at " + homes[0] + "."
	}
	return ""
}
