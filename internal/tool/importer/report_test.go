package importer

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheReportSaysOnlyWhatIsSo(t *testing.T) {
	pinned := func(version, values string) string {
		return application("chart: gpu-operator, targetRevision: " + version + ", helm: {valuesObject: {" + values + "}}")
	}
	monitor := func(s string) string {
		return object("amd.com/v1alpha1", "DeviceConfig", "d", "spec: {metricsExporter: {enable: true, prometheus: {serviceMonitor: {enable: true"+s+"}}}}")
	}
	drain := "driver: {manager: {" + env("ENABLE_AUTO_DRAIN=true") + "}}"
	const unread = "psp: {enabled: true}, tolerations: [{key: a}], gfd: {env: [{name: A, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}]}"
	for _, c := range []struct{ file, says, omits string }{
		{pinned("v26.7.0", ""), "says ubuntu 22.04 or ubuntu 24.04. A node with any other OS version gets no driver", "pin an older"},
		{pinned("v26.7.0", onHost), "makes a ServiceMonitor by default", "gets no driver"},
		{pinned("v26.3.3", onHost), "", "ServiceMonitor by default"},

		{pinned("v26.7.0", "devicePlugin: {nodeSelector: {a: b}}"), "does not read this key here", "belongs"},
		{pinned("v26.7.0", "driver: {enable: false}"), `If you meant "enabled"`, "belongs"},
		{pinned("v26.7.0", "driver: {maxParallelUpgrades: 2}"), "belongs at driver.upgradePolicy.maxParallelUpgrades", "Not understood"},
		{pinned("v26.7.0", "gfd: {tolerations: [{key: a}]}"), "belongs at daemonsets.tolerations", "operator.tolerations"},

		{policyObject("{dcgmExporter: {serviceMonitor: {enabled: true}}}"), "exported_namespace", "Not understood"},
		{policyObject("{dcgmExporter: {serviceMonitor: {enabled: true, honorLabels: true}}}"), "", "exported_namespace"},
		{monitor(""), "", "exported_namespace"},
		{monitor(", honorLabels: false"), "exported_namespace", "Not understood"},

		{"{operator: {version: v1.8.1}, " + drain + "}", "It is for a drain of the whole node", "Had no effect"},
		{pinned("v23.3.2", drain+", "+unread), "pin an older version", "Had no effect"},
		{pinned("v24.3.0", drain+", "+unread), "Had no effect", "Not understood"},
		{pinned("v26.7.0", "clusterPolicy: {deployCR: false}"), "makes no ClusterPolicy, and none is among the files", "for the operator itself"},
	} {
		result, err := Import(files(c.file), onUbuntu())
		require.NoError(t, err, c.file)
		assert.Contains(t, reportOf(result), c.says, c.file)
		assert.NotContains(t, reportOf(result), c.omits, c.file)
	}
}

func TestChartIsAdvisedOnlyWhereItHelps(t *testing.T) {
	for text, helps := range map[string]bool{"": true, "gfd: {enabled: true}": true, object("example.com/v1", "Addon", "a", "spec: {}"): false} {
		options := onUbuntu()
		_, err := Import(files(text), options)
		require.Error(t, err)
		assert.Equal(t, helps, strings.Contains(err.Error(), "--chart"), text)
		options.Chart = "gpu-operator"
		_, err = Import(files(text), options)
		assert.Equal(t, helps, err == nil, text)
	}
}
