package exec

import (
	"reflect"

	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/sql/plan"
)

// What an operator takes from Go's heap, in bytes. These are measured, and rounded up.
const (
	operatorBytes = 4 << 10
	columnBytes   = 400
	compiledTerm  = 400
)

var workspaceBytes = int(reflect.TypeFor[workspace]().Size())

// footprint returns about how much of Go's heap one participant's operator takes, without its inputs or its columns.
func footprint(node plan.Node) int {
	size := operatorBytes
	var compiled []*expr.Expr
	switch n := node.(type) {
	case *plan.Scan:
		size, compiled = size+workspaceBytes, n.Conditions
	case *plan.Filter:
		compiled = n.Conditions
	case *plan.Project:
		compiled = n.Exprs
	case *plan.HashJoin:
		compiled = n.Residual
	}
	for _, e := range compiled {
		size += (e.Size - 1) * compiledTerm
	}
	return size
}
