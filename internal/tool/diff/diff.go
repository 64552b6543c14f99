// Package diff says what a change of stack does to a cluster.
package diff

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gpuloom/gpuloom/internal/input/imageref"
	"github.com/gpuloom/gpuloom/internal/render/rendered"
)

// Report is what a reviewer needs to know.
type Report struct {
	Pods []PodChange
	// Files, Permissions, Images and Objects are lines that start with +, - or ~.
	Files, Permissions, Images, Objects []string
	// Removed are the objects that left the output and should be pruned.
	Removed []rendered.Object
}

// Compare reports the change from one stack to another.
func Compare(before, after *rendered.Stack) (*Report, error) {
	pods, err := podChanges(before, after)
	if err != nil {
		return nil, err
	}
	r := &Report{Pods: pods, Files: fileChanges(before, after), Images: imageChanges(before, after)}
	was, err := permissions(before)
	if err != nil {
		return nil, err
	}
	is, err := permissions(after)
	if err != nil {
		return nil, err
	}
	r.Permissions = permissionChanges(was, is)
	r.compareObjects(before, after)
	return r, nil
}

// identity includes the namespace, so that a move shows as a removal and an addition.
func identity(kind, namespace, name string) string {
	return kind + " " + strings.TrimPrefix(namespace+"/"+name, "/")
}

func (r *Report) compareObjects(before, after *rendered.Stack) {
	index := func(stack *rendered.Stack) map[string]rendered.Object {
		objects := map[string]rendered.Object{}
		for _, o := range stack.Objects {
			objects[identity(o.Kind, o.Namespace, o.Name)] = o
		}
		return objects
	}
	was, is := index(before), index(after)
	described := map[string]bool{}
	for _, change := range r.Pods {
		described[change.identity] = true
	}
	for _, id := range keysOfBoth(was, is) {
		old, current, sign := was[id], is[id], "~"
		switch {
		case current.JSON == nil:
			if sign = "-"; !mustStay(old, after) {
				r.Removed = append(r.Removed, old)
			}
		case old.JSON == nil:
			sign = "+"
		}
		if !described[id] && !bytes.Equal(old.JSON, current.JSON) {
			r.Objects = append(r.Objects, sign+" "+id)
		}
	}
}

// permissions holds the verbs of each thing that an account or component may do.
func permissions(stack *rendered.Stack) (map[string][]string, error) {
	grants, err := stack.Grants()
	all := map[string][]string{}
	for _, g := range grants {
		where := map[string]string{"cluster": "across the cluster", "namespace": "in its namespace"}[g.Scope]
		key := fmt.Sprintf("%s: %s %s", g.Account, g.Resource, where)
		all[key] = append(all[key], g.Verbs...)
	}
	for _, w := range stack.Workloads {
		access := w.HostAccess()
		for what, list := range map[string][]string{
			"privileged containers": access.Privileged, "the host's namespaces": access.Namespaces, "writes to the host's": access.WritablePaths,
		} {
			key := w.Component() + ": " + what
			all[key] = append(all[key], list...)
		}
	}
	return all, err
}

func permissionChanges(was, is map[string][]string) []string {
	var lines []string
	for _, key := range keysOfBoth(was, is) {
		if gained := without(is[key], was[key]); gained != nil {
			lines = append(lines, "+ "+key+": "+strings.Join(gained, ", "))
		}
		if lost := without(was[key], is[key]); lost != nil {
			lines = append(lines, "- "+key+": "+strings.Join(lost, ", "))
		}
	}
	return lines
}

func imageChanges(before, after *rendered.Stack) []string {
	byRepository := func(stack *rendered.Stack) map[string][]string {
		images := map[string][]string{}
		for _, w := range stack.Workloads {
			for _, c := range w.Containers() {
				// By path, so that an image and its copy in a mirror stand together.
				path := imageref.Parse(c.Image).Path
				name := path[strings.LastIndex(path, "/")+1:]
				images[name] = append(images[name], c.Image)
			}
		}
		return images
	}
	was, is := byRepository(before), byRepository(after)
	var lines []string
	for _, name := range keysOfBoth(was, is) {
		for _, image := range without(was[name], is[name]) {
			lines = append(lines, "- "+image)
		}
		for _, image := range without(is[name], was[name]) {
			lines = append(lines, "+ "+image)
		}
	}
	return lines
}

func keysOfBoth[V any](a, b map[string]V) []string {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(keys)
	return slices.Compact(keys)
}

// without returns the words of list that are not in others, sorted, or nil.
func without(list, others []string) []string {
	var rest []string
	for _, word := range list {
		if !slices.Contains(others, word) {
			rest = append(rest, word)
		}
	}
	slices.Sort(rest)
	return slices.Compact(rest)
}
