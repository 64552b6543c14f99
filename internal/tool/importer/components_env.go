package importer

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/gpuloom/gpuloom/generator/spec"
	"github.com/gpuloom/gpuloom/internal/model/lists"
)

var credentialName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)TOKEN|SECRET|PASSW|CREDENTIAL|(^|_)(API|ACCESS)?(KEY|PASS|PWD|AUTH)(_|$)`)
})

// usualVariables say what gpuloom's pods do anyway.
var usualVariables = strings.Fields(`NODE_NAME DS_NODE_NAME NVIDIA_DRIVER_CAPABILITIES NVIDIA_VISIBLE_DEVICES=all NVIDIA_MIG_MONITOR_DEVICES=all
	FAIL_ON_INIT_ERROR=true PASS_DEVICE_SPECS=true DEVICE_LIST_STRATEGY=envvar DEVICE_ID_STRATEGY=uuid MPS_ROOT=/run/nvidia/mps
	GFD_SLEEP_INTERVAL=60s GFD_FAIL_ON_INIT_ERROR=true DCGM_EXPORTER_LISTEN=:9400 DCGM_EXPORTER_KUBERNETES=true DCGM_EXPORTER_COLLECTORS=` + usualCounters)

const ownPluginFlags = "gpuloom's plugin runs only on GPU nodes and waits for their driver, and it always tells the kubelet a container's devices."

// variableFrom carries a key that its chart turns into a variable, unless it has the program's own default.
func (e entries) variableFrom(key *node, name, usual string) {
	if !e.takes(key, scalar) {
		return
	}
	if value, found := e.text(key); found && value != usual {
		e.set(key, func(c *spec.Component) { c.Env = append(c.Env, spec.EnvVar{Name: name, Value: value}) })
	}
}

// operatorEnv is env for the GPU Operator, whose variables have only a name and a value.
func (e entries) operatorEnv(key *node) {
	if !e.takes(key, list) {
		return
	}
	for _, entry := range key.items {
		if entry.unsettled() && entry.field("value").empty() && !entry.field("valueFrom").empty() {
			e.noteIgnored(entry, "The operator ignores valueFrom. The spec can take it, under components (`gpuloom explain docs/components.md`).")
		}
	}
	e.env(key)
}

// env carries the variables that no converter has turned into a setting. Of two with one name, the last counts.
func (e entries) env(key *node) {
	if !e.takes(key, list) {
		return
	}
	for _, entry := range lists.Where(key.items, (*node).unsettled) {
		if name := entry.field("name").value; slices.Contains(usualVariables, name) || slices.Contains(usualVariables, name+"="+entry.field("value").value) {
			entry.settled = true
			continue
		} else if value := entry.field("value"); name == splitsSeries && (value.isTrue() || value.isFalse()) {
			entry.settled, e.hadSplitSeries = true, value.isTrue()
			continue
		} else if name == "FAIL_ON_INIT_ERROR" || name == "PASS_DEVICE_SPECS" {
			e.note(entry, Needless, ownPluginFlags)
			continue
		}
		v, usable := e.variable(entry)
		if usable && e.set(entry, func(c *spec.Component) {
			c.Env = append(slices.DeleteFunc(c.Env, func(earlier spec.EnvVar) bool { return earlier.Name == v.Name }), v)
		}) {
			e.assume("The variables under components are copied as they were. Remove any that needs a file, a service or a permission of the old stack, " +
				"and copy the Secrets and ConfigMaps that they name to the stack's namespace.")
		}
	}
}

// variable reads an entry of a list of variables, and settles it. It reports one that the spec cannot or must not hold.
func (im *importer) variable(entry *node) (v spec.EnvVar, usable bool) {
	usable = true
	text := func(n *node) string {
		value, found := im.text(n)
		usable = usable && (found || n.empty())
		return value
	}
	if credentialName().MatchString(entry.field("name").value) && !entry.field("value").empty() {
		im.note(entry, Lost, "By its name it holds a credential, which does not belong in a spec. Set it from a Secret, under components (`gpuloom explain docs/components.md`).")
		return v, false
	}
	if entry.field("name").value == "DCGM_REMOTE_HOSTENGINE_INFO" && strings.HasPrefix(entry.field("value").value, "nvidia-dcgm") {
		im.note(entry, Lost, "That Service is the operator's. The spec's exporter runs DCGM in its own process.")
		return v, false
	}
	v.Name, v.Value = text(entry.field("name")), text(entry.field("value"))
	keyRef := func(ref *node) *spec.KeyRef {
		return &spec.KeyRef{Name: text(ref.field("name")), Key: text(ref.field("key")), Optional: im.flag(ref.field("optional"), false)}
	}
	for _, ref := range entry.field("valueFrom").children() {
		switch from := ensure(&v.ValueFrom); ref.key {
		case "fieldRef":
			from.FieldRef = &spec.FieldRef{APIVersion: text(ref.field("apiVersion")), FieldPath: text(ref.field("fieldPath"))}
		case "resourceFieldRef":
			// The spec's containers have other names, so a variable that names one is reported below.
			from.ResourceFieldRef = &spec.ResourceFieldRef{Resource: text(ref.field("resource")), Divisor: spec.Quantity(text(ref.field("divisor")))}
		case "configMapKeyRef":
			from.ConfigMapKeyRef = keyRef(ref)
		case "secretKeyRef":
			from.SecretKeyRef = keyRef(ref)
		}
	}
	if usable && entry.unsettled() {
		im.note(entry, Lost, "The spec cannot take it in this form; write it under components by hand (`gpuloom explain docs/components.md`).")
		return v, false
	}
	entry.settled = true
	return v, usable
}
