package sandbox

import (
	"net"
	"regexp"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
)

type environment map[string]string

func (p *Pod) environment(container corev1.Container) environment {
	require.Empty(p.t, container.EnvFrom, "the sandbox does not model envFrom")
	host, port, err := net.SplitHostPort(apiAddress)
	require.NoError(p.t, err)
	env := environment{
		"PATH":                    "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin",
		"HOME":                    "/root",
		"KUBERNETES_SERVICE_HOST": host,
		"KUBERNETES_SERVICE_PORT": port,
	}
	for _, variable := range container.Env {
		if variable.ValueFrom == nil {
			env[variable.Name] = env.expand(variable.Value)
		} else {
			env[variable.Name] = p.field(variable.ValueFrom.FieldRef)
		}
	}
	return env
}

// field answers the downward API.
func (p *Pod) field(selector *corev1.ObjectFieldSelector) string {
	require.NotNil(p.t, selector, "the sandbox models only fieldRef")
	value, ok := map[string]string{
		"metadata.name":           p.pod.Name,
		"metadata.namespace":      p.pod.Namespace,
		"metadata.uid":            string(p.pod.UID),
		"spec.nodeName":           p.pod.Spec.NodeName,
		"spec.serviceAccountName": p.pod.Spec.ServiceAccountName,
	}[selector.FieldPath]
	require.True(p.t, ok, "the sandbox does not model field %s", selector.FieldPath)
	return value
}

var reference = regexp.MustCompile(`\$\$|\$\([^)]*\)`)

// expand replaces $(NAME) as the kubelet does: an unknown name stays as written, and $$ is one dollar sign.
func (e environment) expand(text string) string {
	return reference.ReplaceAllStringFunc(text, func(match string) string {
		if match == "$$" {
			return "$"
		}
		if value, ok := e[match[2:len(match)-1]]; ok {
			return value
		}
		return match
	})
}

func (e environment) expandAll(texts []string) []string {
	expanded := make([]string, len(texts))
	for i, text := range texts {
		expanded[i] = e.expand(text)
	}
	return expanded
}

func (e environment) list() []string {
	list := make([]string, 0, len(e))
	for name, value := range e {
		list = append(list, name+"="+value)
	}
	return list
}
