package importer

import "github.com/gpuloom/gpuloom/internal/model/lists"

// variable is the entries of an env list that have one name.
type variable []*node

func variableOf(env *node, name string) variable {
	return lists.Where(env.items, func(entry *node) bool { return entry.field("name").value == name })
}

// last is the entry that counts. The variable must have one.
func (v variable) last() *node { return v[len(v)-1] }

// value is empty if the variable is not set.
func (v variable) value() string {
	if len(v) == 0 {
		return ""
	}
	return v.last().field("value").value
}

func (v variable) settle() {
	for _, entry := range v {
		entry.settled = true
	}
}
