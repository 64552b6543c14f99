package importer

import "errors"

// A file is at most 1 MiB, but aliases and references let a small one stand for
// much more. So all reading draws on one budget, in which a byte costs 1.
const (
	budget       = 16 << 20
	nodeCost     = budget / 500_000
	noteCost     = budget / 10_000
	documentCost = budget / 1_000
)

var errTooMuch = errors.New("the input is past the limits of 1,000 documents, 500,000 values and 10,000 keys to report; " +
	"give only the GPU chart's release and the files that it names")

func (im *importer) spend(cost int) bool {
	im.spent += cost
	return !im.exhausted()
}

func (im *importer) exhausted() bool { return im.spent > budget }
