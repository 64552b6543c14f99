package cluster

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kuberuntime "k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/pager"
)

// BenchmarkListing pairs Each with client-go's dynamic client and pager, for docs/performance.md.
// A process keeps the heap that it once needed, so run each case in its own.
func BenchmarkListing(b *testing.B) {
	const count = 5_000
	server := serveNodes(b, count)
	type node struct {
		Metadata metav1.ObjectMeta `json:"metadata"`
	}
	measure := func(name string, each func(visit func(*node) error) error) {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				seen := 0
				require.NoError(b, each(func(*node) error {
					seen++
					return nil
				}))
				require.Equal(b, count, seen)
			}
			var used runtime.MemStats
			runtime.ReadMemStats(&used)
			b.ReportMetric(float64(used.HeapSys>>20), "heap-MiB")
		})
	}

	ours, err := connect(b, server)
	require.NoError(b, err)
	measure("ours", func(visit func(*node) error) error {
		return Each(b.Context(), ours, Nodes, "", visit)
	})

	nodes := dynamic.NewForConfigOrDie(&rest.Config{Host: server, QPS: -1}).Resource(corev1.SchemeGroupVersion.WithResource("nodes"))
	pages := pager.New(func(ctx context.Context, options metav1.ListOptions) (kuberuntime.Object, error) {
		return nodes.List(ctx, options)
	})
	pages.PageBufferSize = 0 // Its least memory.
	measure("library", func(visit func(*node) error) error {
		return pages.EachListItem(b.Context(), metav1.ListOptions{}, func(item kuberuntime.Object) error {
			var typed node
			if err := kuberuntime.DefaultUnstructuredConverter.FromUnstructured(item.(*unstructured.Unstructured).Object, &typed); err != nil {
				return err
			}
			return visit(&typed)
		})
	})
}

// serveNodes serves nodes with NFD's labels and a kubelet's 50 images, and returns the server's address.
func serveNodes(b *testing.B, count int) string {
	labels, images := make([]string, 120), make([]string, 50)
	for i := range labels {
		labels[i] = fmt.Sprintf(`"feature.node.kubernetes.io/cpu-cpuid.FEATURE%d":"true"`, i)
	}
	for i := range images {
		images[i] = fmt.Sprintf(`{"names":["example.com/image-%[1]d@sha256:%064[1]d","example.com/image-%[1]d:v1"],"sizeBytes":123456789}`, i)
	}
	node := `{"metadata":{"name":"n","labels":{` + strings.Join(labels, ",") + `}},"status":{"images":[` + strings.Join(images, ",") + `]}}`
	items := strings.Repeat(node+",", pageSize-1) + node
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		sent, _ := strconv.Atoi(r.URL.Query().Get("continue"))
		next := ""
		if sent+pageSize < count {
			next = strconv.Itoa(sent + pageSize)
		}
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"apiVersion":"v1","kind":"NodeList","metadata":{"continue":%q},"items":[%s]}`, next, items)
	}))
	b.Cleanup(server.Close)
	return server.URL
}
