package importer

import (
	"slices"
	"strings"

	"github.com/gpuloom/gpuloom/generator/spec"
	"github.com/gpuloom/gpuloom/internal/model"
	"github.com/gpuloom/gpuloom/internal/model/lists"
	"github.com/gpuloom/gpuloom/internal/render/rendered"
)

// entries are the entries of the spec's components that a chart's keys are for.
type entries struct {
	*importer
	// names are empty if the spec runs none of the components. wanted then has theirs.
	names, wanted []string
}

// entriesOf leaves out the components that the spec does not run, so it is for when all the charts have been converted.
func (im *importer) entriesOf(components ...*model.Component) entries {
	name := (*model.Component).String
	return entries{im, lists.Map(lists.Where(components, im.runs), name), lists.Map(components, name)}
}

// runs reports whether the spec has a component's pods. Each component that runs has an account of its own name.
func (im *importer) runs(component *model.Component) bool {
	return im.renders("ServiceAccount", component.Name)
}

// entry is one entry, whether or not the spec runs its component.
func (im *importer) entry(name string) entries { return entries{importer: im, names: []string{name}} }

func (im *importer) renders(kind, name string) bool {
	return slices.ContainsFunc(im.manifests, func(m rendered.Manifest) bool { return m.Kind == kind && m.Name == name })
}

// takes reports whether a key has something to carry over, and reports one that has the wrong shape or no pod to go to.
func (e entries) takes(key *node, want shape) bool {
	for block := key; block != nil; block = block.parent {
		if block.verdict != nil || block.settled {
			return false
		}
	}
	switch {
	case !key.unsettled():
	case len(e.names) == 0:
		e.note(key, Lost, "The spec runs no %s. If you add one, write this under components (`gpuloom explain docs/components.md`).", strings.Join(e.wanted, " or "))
	case key.shape != want:
		e.note(key, Lost, "Its value does not have the form that the chart expects. Write it under components by hand (`gpuloom explain docs/components.md`).")
	default:
		return true
	}
	return false
}

// change returns a change to the spec that makes the same edit to each entry.
func (e entries) change(edit func(*spec.Component)) func(*spec.Stack) {
	return func(s *spec.Stack) {
		for _, name := range e.names {
			entry := s.Components[name]
			edit(&entry)
			put(&s.Components, name, entry)
		}
	}
}

// set carries a key over by an edit. Each try renders the stack, so their number is limited.
func (e entries) set(from *node, edit func(*spec.Component)) bool {
	const most = 200
	if e.componentEdits++; e.componentEdits > most {
		e.note(from, Lost, "Only %d settings are carried into components; write the rest there by hand (`gpuloom explain docs/components.md`).", most)
		return false
	}
	return e.carry(from, e.change(edit))
}

func put[V any](m *map[string]V, key string, value V) {
	if *m == nil {
		*m = map[string]V{}
	}
	(*m)[key] = value
}

func (e entries) resources(key *node) {
	if !e.takes(key, mapping) {
		return
	}
	written := spec.Resources{Requests: e.amounts(key.field("requests")), Limits: e.amounts(key.field("limits"))}
	e.noteRest(key, "The spec takes only requests and limits of cpu, memory and ephemeral-storage. For others, add a patch (`gpuloom explain docs/patches.md`).")
	if written == (spec.Resources{}) {
		return
	}
	edit := func(c *spec.Component) { c.Resources = written }
	if e.try(e.change(edit)) != nil {
		// A limit may be below gpuloom's own request. The old pod, which had none, requested its limit.
		for name, request := range amountsByName(&written.Requests) {
			if *request == "" {
				*request = *amountsByName(&written.Limits)[name]
			}
		}
		if !e.set(key, edit) {
			return
		}
	}
	if written.Limits != (spec.Amounts{}) {
		e.assume("The limits under components reach no init container. If a quota demands limits of every container, write components.all.resources too.")
	}
	if written.Limits.CPU != "" && written.Requests.CPU == "" || written.Limits.Memory != "" && written.Requests.Memory == "" {
		e.assume("Where only limits were given, the requests are gpuloom's own, which are lower.")
	}
}

func amountsByName(a *spec.Amounts) map[string]*spec.Quantity {
	return map[string]*spec.Quantity{"cpu": &a.CPU, "memory": &a.Memory, "ephemeral-storage": &a.EphemeralStorage}
}

func (im *importer) amounts(block *node) (amounts spec.Amounts) {
	fields := amountsByName(&amounts)
	for _, child := range block.children() {
		if amount := fields[child.key]; amount != nil {
			text, _ := im.text(child)
			*amount = spec.Quantity(text)
		}
	}
	return amounts
}

// noteRest reports each value in a block that is still unsettled.
func (im *importer) noteRest(block *node, why string) {
	for _, child := range block.children() {
		if child.shape == mapping && child.unsettled() {
			im.noteRest(child, why)
		} else if child.unsettled() {
			im.note(child, Lost, "%s", why)
		}
	}
}

func (e entries) labels(key *node) bool {
	return e.metadata(key, func(c *spec.Component) *map[string]string { return &c.Labels })
}

func (e entries) annotations(key *node) bool {
	return e.metadata(key, func(c *spec.Component) *map[string]string { return &c.Annotations })
}

// metadata carries each label or annotation by itself, so that one which is refused does not take the others with it.
func (e entries) metadata(key *node, field func(*spec.Component) *map[string]string) (carried bool) {
	if !e.takes(key, mapping) {
		return false
	}
	for _, child := range lists.Where(key.children(), func(child *node) bool { return !child.settled }) {
		if value, found := e.text(child); found || child.shape == scalar && child.value == "" {
			carried = e.set(child, func(c *spec.Component) { put(field(c), child.key, value) }) || carried
		}
	}
	return carried
}

// priorityClass leaves out the DaemonSets if the class is the one that they have anyway, unless an earlier key gave them another.
func (e entries) priorityClass(key *node) bool {
	const usual = "system-node-critical"
	if key.value == usual {
		changes := func(name string) bool {
			return e.renders("Deployment", name) || e.stack.Components[name].PriorityClassName != nil || e.stack.Components[spec.AllComponents].PriorityClassName != nil
		}
		if e.names = lists.Where(e.names, changes); e.names == nil {
			key.settled = true
		}
	}
	if !e.takes(key, scalar) {
		return false
	}
	class, found := e.text(key)
	return found && e.set(key, func(c *spec.Component) { c.PriorityClassName = &class })
}
