package importer

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/gpuloom/gpuloom/generator/spec"
	"github.com/gpuloom/gpuloom/internal/model"
	"github.com/gpuloom/gpuloom/internal/model/lists"
	"github.com/gpuloom/gpuloom/internal/model/names"
)

// This file has the settings by which pods reach the API server from nodes that cannot use its Service. They become patches.

// network carries the hostNetwork and dnsPolicy of one of NFD's pods.
func (e entries) network(block *node) {
	host, dns := block.field("hostNetwork"), block.field("dnsPolicy")
	patch := func(from *node, field, value string) bool {
		target := &spec.Target{Kind: "DaemonSet|Deployment", LabelSelector: names.ComponentLabel + "=" + e.names[0]}
		text := fmt.Sprintf("- {op: add, path: /spec/template/spec/%s, value: %s}\n", field, value)
		return e.carryPatch(from, spec.Patch{Target: target, Patch: text})
	}
	if e.takes(host, scalar) && e.flag(host, false) && patch(host, "hostNetwork", "true") && dns.empty() {
		patch(host, "dnsPolicy", "ClusterFirstWithHostNet")
	}
	// Without the host's network, the chart's default means the same as Kubernetes' own.
	if e.takes(dns, scalar) && (dns.value == "Default" || strings.HasPrefix(dns.value, "ClusterFirst")) {
		if dns.settled = true; dns.value == "Default" || host.isTrue() {
			patch(dns, "dnsPolicy", fmt.Sprintf("%q", dns.value))
		}
	}
}

// managerNetwork carries the driver manager's variables for the API server and for proxies. The init container before it calls that server too.
func (e entries) managerNetwork(env *node) {
	if len(e.names) == 0 || !e.takes(env, list) {
		return
	}
	wanted := regexp.MustCompile(`^(KUBERNETES_SERVICE_(HOST|PORT)|(?i:(HTTPS?|NO)_PROXY))$`)
	var variables []string
	for _, entry := range lists.Where(env.items, func(entry *node) bool { return wanted.MatchString(entry.field("name").value) }) {
		name := entry.field("name").value
		if entry != variableOf(env, name).last() || strings.Contains(entry.field("value").value, "@") {
			continue
		}
		if value, found := e.text(entry.field("value")); found {
			entry.settled, variables = true, append(variables, fmt.Sprintf("{name: %s, value: %q}", name, value))
		}
	}
	if variables == nil {
		return
	}
	patch := "kind: DaemonSet\nmetadata: {name: any}\nspec:\n  template:\n    spec:\n      initContainers:\n"
	for _, container := range []string{"prepare-node", names.DriverManager} {
		patch += "      - name: " + container + "\n        env: [" + strings.Join(variables, ", ") + "]\n"
	}
	if e.carryPatch(env, patchOf(model.NVIDIADriver, patch)) {
		e.assume("A patch gives the driver's pod your variables for reaching the API server. If that pod also needs the host's network to get there, patch in hostNetwork too.")
	}
}
