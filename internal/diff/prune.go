package diff

import (
	"regexp"
	"strings"

	"github.com/gpuloom/gpuloom/internal/names"
)

// pruneCommands remove what left the output. apply is the command that applies the new stack.
func (r *Report) pruneCommands(apply string) []string {
	var kinds []string
	abandoned := map[string][]string{}
	for _, o := range r.Removed {
		switch {
		case o.Kind == "Namespace" || o.Kind == "CustomResourceDefinition":
			// Other people's objects would go with these.
		case o.Namespace != "" && o.Namespace != r.Namespace:
			// --prune looks only in the namespaces that it applies to.
			abandoned[o.Namespace] = append(abandoned[o.Namespace], strings.ToLower(o.Kind))
		case strings.Contains(o.APIVersion, "/"):
			kinds = append(kinds, o.APIVersion+"/"+o.Kind)
		default:
			kinds = append(kinds, "core/"+o.APIVersion+"/"+o.Kind)
		}
	}
	const selector = "-l " + names.PartOfLabel + "=" + names.Product
	var commands []string
	for _, namespace := range keysOfBoth(abandoned, nil) {
		commands = append(commands, "kubectl delete -n "+Quote(namespace)+" "+selector+" \\\n  "+Quote(strings.Join(without(abandoned[namespace], nil), ",")))
	}
	if kinds != nil {
		lines := []string{apply, "--prune " + selector}
		for _, kind := range without(kinds, nil) {
			lines = append(lines, "--prune-allowlist="+Quote(kind))
		}
		commands = append(commands, strings.Join(lines, " \\\n  "))
	}
	return commands
}

// Quote makes text one word for a shell.
func Quote(text string) string {
	if plain, _ := regexp.MatchString(`^[\w@%+=:,./-]+$`, text); plain {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
