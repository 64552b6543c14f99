package importer

import (
	"path"
	"regexp"
	"strings"
)

const askHelm = "If the chart is installed, `helm get values RELEASE -n NAMESPACE -o yaml` prints its values."

// howToRender says how to turn a file that could not be parsed into YAML. It is empty if the file does not look like a template.
func howToRender(file File) string {
	text, suffix := string(file.Data), path.Ext(file.Name)
	has := func(pattern string) bool { return regexp.MustCompile(pattern).MatchString(text) }
	var kind, cure string
	switch {
	case suffix == ".tf":
		return "this is Terraform code, which import does not read. " + askHelm
	case suffix == ".gotmpl" || has(`\{\{`) && has(`(?m)^(releases|helmfiles):`):
		kind, cure = "a helmfile template", "`helmfile -e ENVIRONMENT build --embed-values`"
	case has(`\{\{.*(\.Values|\.Release|include )`):
		kind, cure = "a Helm template", "`helm template CHART`, or `helm template CHART -s templates/FILE` for just this file"
	case suffix == ".j2" || has(`\{%`):
		kind, cure = "a Jinja template", "the tool that deploys it, such as Ansible's template module"
	case suffix == ".tftpl" || has(`%\{`):
		kind, cure = "a Terraform template", "templatefile() in `terraform console`"
	case strings.Contains(text, "{{"):
		kind, cure = "a template", "the tool that deploys it"
	case strings.Contains(text, "${"):
		kind, cure = "a template with ${...} placeholders", "`flux envsubst`, `envsubst` or Terraform's templatefile()"
	default:
		return ""
	}
	return "this looks like " + kind + ", which is not YAML yet. Render it with " + cure + ", and import the output. " + askHelm
}
