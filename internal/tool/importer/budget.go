package importer

import (
	"fmt"

	"github.com/gpuloom/gpuloom/internal/input/limit"
)

// A file's size is limited, but aliases and references let a small file stand for much more. So all reading draws
// on one budget. A byte of text costs 1, and the other costs are set so that each limit alone uses up the budget.
const (
	budget       = 16 << 20
	nodeCost     = budget / limit.ImportValues
	noteCost     = budget / limit.ImportNotes
	documentCost = budget / limit.ImportDocuments
)

var errTooMuch = fmt.Errorf("the input is past the limits of %s documents, %s values and %s keys to report; "+
	"give only the GPU chart's release and the files that it names",
	limit.Figure(limit.ImportDocuments), limit.Figure(limit.ImportValues), limit.Figure(limit.ImportNotes))

func (im *importer) spend(cost int) bool {
	im.spent += cost
	return !im.exhausted()
}

func (im *importer) exhausted() bool { return im.spent > budget }
