package decode

import (
	"io"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gpuloom/gpuloom/internal/input/limit"
)

func TestTextIsTheSameWhereverTheReadsEnd(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	parts := []string{"a", "é", "\r", "\n", "\r\n", ByteOrderMark, "}", "{"}
	for range 50 {
		var saved strings.Builder
		for range random.IntN(10_000) {
			saved.WriteString(parts[random.IntN(len(parts))])
		}
		want := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.TrimPrefix(saved.String(), ByteOrderMark))
		want = strings.NewReplacer("\n\uFEFF", "\n", "}\uFEFF{", "}{").Replace(want)
		require.Equal(t, want, string(Plain([]byte(saved.String()))))
		for _, r := range []io.Reader{strings.NewReader(saved.String()), iotest.OneByteReader(strings.NewReader(saved.String()))} {
			got, err := io.ReadAll(Text(r))
			require.NoError(t, err)
			require.Equal(t, want, string(got))
		}
	}
}

func TestBytesThatAreNotTextNeverReachTheOutputChanged(t *testing.T) {
	const latin1 = "a: caf\xe9\n"
	_, err := Document("f", []byte(latin1))
	assert.ErrorContains(t, err, "not valid YAML")
	_, _, err = ForEditing([]byte(latin1))
	assert.ErrorContains(t, err, "save it as UTF-8")

	examined, err := TextWithin(limit.Workloads.Budget())(strings.NewReader(latin1))
	require.NoError(t, err)
	assert.Equal(t, "a: caf\uFFFD\n", string(examined))
}
