package diff

import (
	"math/rand"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/gpuloom/gpuloom/internal/dev/stacktest"
)

const firstTerm = "affinity/nodeAffinity/requiredDuringSchedulingIgnoredDuringExecution/nodeSelectorTerms/0"

// requiring is a spec whose driver has one more requirement on its nodes.
func requiring(requirement string) string {
	return rhel9 + "nvidia: {}" + patch(driver9, "add", firstTerm+"/matchExpressions/-", requirement)
}

func TestEveryWayToNarrowAnAffinity(t *testing.T) {
	const plain = rhel9 + "nvidia: {}"
	for narrowed, want := range map[string]string{
		requiring("{key: a, operator: Exists}"):                                                                         "goes!",
		requiring("{key: a, operator: DoesNotExist}"):                                                                   "goes!",
		requiring("{key: nvidia.com/gpu.deploy.driver, operator: Exists}"):                                              "goes!",
		requiring("{key: a, operator: Gt, values: ['3']}"):                                                              "may go!",
		requiring("{key: a, operator: Lt, values: ['3']}"):                                                              "may go!",
		plain + patch(driver9, "add", firstTerm+"/matchFields", "[{key: metadata.name, operator: NotIn, values: [a]}]"): "goes!",
		plain + patch(driver9, "replace", firstTerm, "{}"):                                                              "goes!",
		plain + ", tolerations: [{operator: Exists, effect: NoExecute}]":                                                "goes!",
	} {
		assert.Regexp(t, "driver-rhel9 (restarts when deleted and )?"+want, pods(compare(t, plain, narrowed)), narrowed)
		assert.NotContains(t, pods(compare(t, narrowed, plain)), "go", narrowed)
	}
}

func TestAComparisonOfNumbersIsJudgedOnlyIfItStays(t *testing.T) {
	three, two := requiring("{key: a, operator: Gt, values: ['3']}"), requiring("{key: a, operator: Gt, values: ['2']}")
	assert.Contains(t, oneLine(compare(t, three, two).Text("")), "cannot judge")
	assert.NotContains(t, pods(compare(t, three, three+", namespace: other")), "go")
}

// The scheduler's own matching is the judge, in both directions.
func TestAPodGoesExactlyWhenSomeNodeLosesIt(t *testing.T) {
	random := rand.New(rand.NewSource(1))
	operators := []string{"Exists", "DoesNotExist", "In, values: [p]", "In, values: [p, q]", "NotIn, values: [p]", "NotIn, values: [p, q]"}
	spec := func() string { return requiring("{key: a, operator: " + operators[random.Intn(len(operators))] + "}") }
	for range 12 {
		before, after := spec(), spec()
		old, current, lost := stacktest.Render(t, before), stacktest.Render(t, after), false
		for _, label := range []string{"", "a=p", "a=q", "a=r"} {
			node := stacktest.Node(stacktest.NVIDIA, stacktest.OS("rhel", "9.6"), label)
			lost = lost || len(without(old.On(node), current.On(node))) > 0
		}
		changes := pods(compare(t, before, after))
		if lost {
			assert.Contains(t, changes, "goes!", "%s\n%s", before, after)
		} else {
			assert.NotContains(t, changes, "go", "%s\n%s", before, after)
		}
	}
}
