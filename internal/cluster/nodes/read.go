// Package nodes reads a cluster's nodes, and tells their OS and GPUs before NFD has.
package nodes

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	"github.com/klauspost/compress/zstd"
	"go.yaml.in/yaml/v4"
	corev1 "k8s.io/api/core/v1"

	"github.com/gpuloom/gpuloom/internal/cluster"
	"github.com/gpuloom/gpuloom/internal/input/decode"
	"github.com/gpuloom/gpuloom/internal/input/limit"
)

const listCommand = "kubectl get nodes -o yaml > nodes.yaml"

var errTooMany = limit.TooMany(limit.Nodes, "nodes", limit.FewerNodes)

// Read parses what kubectl prints of nodes, as YAML or JSON.
func Read(r io.Reader) ([]*corev1.Node, error) {
	all := listing{budget: limit.Listing.Budget()}
	err := eachPiece(all.budget.Reader(r), all.addPiece)
	switch {
	case errors.As(err, new(*limit.Error)):
		return nil, err
	case err != nil:
		return nil, fmt.Errorf("%w; make a listing with `%s`", err, listCommand)
	case len(all.nodes) == 0:
		return nil, fmt.Errorf("holds no nodes; make a listing with `%s`", listCommand)
	}
	return all.nodes, nil
}

// List reads a live cluster's nodes.
func List(ctx context.Context, c *cluster.Client) ([]*corev1.Node, error) {
	var all listing
	if err := cluster.Each(ctx, c, cluster.Nodes, "", all.add); err != nil {
		return nil, err
	}
	return all.nodes, nil
}

// eachPiece splits the whole listing before it visits any piece, so that too many nodes are refused
// without the far slower parsing. A pipe cannot be read twice, so the pieces wait in compressed form.
func eachPiece(r io.Reader, visit func(piece) error) error {
	var held []piece
	compressor, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithLowerEncoderMem(true)) // The options are valid.
	err := split(bufio.NewReaderSize(decode.Text(r), cutAt), func(p piece) {
		p.text = compressor.EncodeAll(p.text, nil)
		held = append(held, p)
	})
	if err != nil {
		return err
	}
	for _, p := range held {
		if p.text, err = zstd.DecodeTo(nil, p.text); err != nil {
			return err
		}
		if err := visit(p); err != nil {
			return err
		}
	}
	return nil
}

// listing gathers the nodes of one file or cluster.
type listing struct {
	budget *limit.Budget
	nodes  []*corev1.Node
	names  map[string]bool
}

func (l *listing) addPiece(p piece) error {
	var document struct {
		listed `yaml:",inline"`
		Items  *[]listed
	}
	unmarshal := l.unmarshalYAML
	if p.isJSON {
		unmarshal = json.Unmarshal
	}
	if err := unmarshal(p.text, &document); errors.As(err, new(*limit.Error)) {
		return err
	} else if err != nil {
		return fmt.Errorf("not a list of nodes%s", p.explain(err))
	}
	switch {
	case document.Kind == "Node":
		return l.add(&document.listed)
	case document.Kind != "" && document.Kind != "List" && document.Kind != "NodeList":
		return fmt.Errorf("holds a %.40q, not nodes", document.Kind)
	case document.Items == nil:
		return errors.New("not a list of nodes")
	}
	for _, item := range *document.Items {
		if err := l.add(&item); err != nil {
			return err
		}
	}
	return nil
}

func (l *listing) unmarshalYAML(text []byte, target any) error {
	var root yaml.Node
	if err := yaml.Unmarshal(decode.Tolerantly(text), &root); err != nil {
		return err
	}
	if err := cmp.Or(l.budget.Expand(&root), limit.CheckKeys(&root)); err != nil {
		return err
	}
	return root.Decode(target)
}

// explain gives a parser's first complaint, with the line counted from the start of the file.
func (p piece) explain(err error) string {
	if wrongType, is := errors.AsType[*json.UnmarshalTypeError](err); is {
		return fmt.Sprintf(" (%s cannot be a %s)", wrongType.Field, wrongType.Value)
	}
	complaint := strings.TrimPrefix(err.Error(), "yaml: ")
	if match := regexp.MustCompile(`line (\d+): (.*)`).FindStringSubmatch(complaint); match != nil {
		line, _ := strconv.Atoi(match[1]) // The pattern allows only digits.
		complaint, _, _ = strings.Cut(match[2], " into ")
		complaint = fmt.Sprintf("line %d: %s", p.linesBefore+line, strings.Replace(complaint, "cannot construct !!", "unexpected ", 1))
	}
	return fmt.Sprintf(" (%.200s)", strings.Join(strings.Fields(complaint), " "))
}

func (l *listing) add(item *listed) error {
	name := item.Metadata.Name
	switch {
	case item.Kind != "" && item.Kind != "Node": // The items of the API server's own lists have no kind.
		return fmt.Errorf("holds a %.40q, not nodes", item.Kind)
	case name == "":
		return fmt.Errorf("node %d has no name", len(l.nodes)+1)
	case l.names[name]:
		return fmt.Errorf("node %.80q is listed twice", name)
	case len(l.nodes) == limit.Nodes:
		return errTooMany
	case l.names == nil:
		l.names = map[string]bool{}
	}
	node, err := item.node()
	l.nodes, l.names[name] = append(l.nodes, node), true
	return err
}
