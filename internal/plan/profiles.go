package plan

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/gpuloom/gpuloom/generator/spec"
	"github.com/gpuloom/gpuloom/internal/input/decode"
	"github.com/gpuloom/gpuloom/internal/model/catalog"
)

func fold(name string) string { return strings.ToLower(strings.TrimSpace(name)) }

// profile finds one of the spec's own profiles, or a built-in one. One that was refused exists, but is nil.
func (p planner) profile(name string) (profile *spec.Profile, exists bool) {
	if profile, exists = p.own[fold(name)]; exists {
		return profile, true
	}
	profile = catalog.Profiles.Get(name)
	return profile, profile != nil
}

func (p planner) profileNames() []string {
	return sets.List(sets.KeySet(p.own).Insert(catalog.Profiles.Names()...))
}

// reservedNames are those that no profile of the user's may take. Any other built-in name may be older in a stored spec, whose profile then wins.
var reservedNames = []string{"eks-al2023", "generic", "openshift", "rhel", "rocky", "talos", "ubuntu"}

// ownProfiles resolves the user's profiles, each after the one that it extends.
func (p planner) ownProfiles(written []spec.Profile) {
	position := map[string]int{}
	for i, profile := range written {
		field := decode.Entry("spec.profiles", i) + ".name"
		if _, taken := position[profile.Name]; taken || slices.Contains(reservedNames, profile.Name) {
			p.Errorf(field, "there is a profile %s already; choose another name, and write `extends: %[1]s`", profile.Name)
			continue
		}
		p.dnsLabel(field, profile.Name)
		position[profile.Name] = i
		p.own[fold(profile.Name)] = nil
	}

	const resolving, resolved = 1, 2
	state := make([]int, len(written))
	var resolve func(i int)
	resolve = func(i int) {
		if state[i] != 0 {
			return
		}
		state[i] = resolving
		defer func() { state[i] = resolved }()
		field, parentName := decode.Entry("spec.profiles", i), fold(cmp.Or(written[i].Extends, catalog.AnyLinux))
		// A profile that takes a built-in one's name may extend that one.
		builtIn := catalog.Profiles.Get(parentName)
		replacesParent := parentName == written[i].Name && builtIn != nil
		if n, own := position[parentName]; own && state[n] == resolving && !replacesParent {
			p.Errorf(field+".extends", "%s leads back to %s, in a cycle; extend a built-in profile in one of them", parentName, written[i].Name)
			return
		} else if own {
			resolve(n)
		}
		parent, exists := p.profile(parentName)
		if replacesParent {
			parent = builtIn
		}
		switch {
		case !exists:
			p.Errorf(field+".extends", "%s; %s", found(parentName), catalog.SuggestProfile(parentName, p.profileNames()))
		case parent != nil:
			profile := *parent
			p.overlay(field, reflect.ValueOf(&profile).Elem(), reflect.ValueOf(written[i]))
			if p.checkProfile(field, &profile) {
				p.own[fold(profile.Name)] = &profile
			}
		}
	}
	for _, i := range sorted(position) {
		resolve(i)
	}
}

// overlay copies onto base the fields that the spec writes. A list or map is replaced, not merged.
func (p planner) overlay(field string, base, written reflect.Value) {
	for _, f := range decode.Fields(base.Type()) {
		switch path := field + "." + f.Key; {
		case !p.Wrote(path):
		case f.Type.Kind() == reflect.Struct:
			p.overlay(path, base.FieldByIndex(f.Index), written.FieldByIndex(f.Index))
		default:
			base.FieldByIndex(f.Index).Set(written.FieldByIndex(f.Index))
		}
	}
}
