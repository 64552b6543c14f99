package importer

import (
	"cmp"

	"k8s.io/apimachinery/pkg/util/version"
)

// pinned is the version that the files give a chart or its operator. It may be empty.
func (in install) pinned() string {
	ofChart := in.version
	if in.copied { // The version of a user's own chart says nothing of upstream's.
		ofChart = ""
	}
	if in.chart.role != operatorRole {
		return ofChart
	}
	// The operator's validator has the operator's version, and is all that a ClusterPolicy shows of it.
	return cmp.Or(in.values.at("operator.version").value, ofChart, in.values.at("validator.version").value)
}

// isBefore reports whether the files pin a version before this one.
func (in install) isBefore(first string) bool { return first != "" && isEarlier(in.pinned(), first) }

// isEarlier is false for text that is no version.
func isEarlier(written, first string) bool {
	parsed, err := version.ParseGeneric(written)
	return err == nil && parsed.LessThan(version.MustParseGeneric(first))
}

// isFrom reports whether the files pin this version or a later one.
func (in install) isFrom(first string) bool {
	pinned, err := version.ParseGeneric(in.pinned())
	return err == nil && pinned.AtLeast(version.MustParseGeneric(first))
}

// noteIgnored is for a key that today's chart ignores, but that an older version may have read.
func (im *importer) noteIgnored(n *node, why string) {
	for block := n; block != nil; block = block.parent {
		if block.dated {
			im.note(n, Unknown, "Today's chart does not act on this key, but the files pin an older version, which may. The spec has nothing of it.")
			return
		}
	}
	im.note(n, NoEffect, "%s", why)
}
