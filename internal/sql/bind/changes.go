package bind

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/value/types"
)

// changesFunction is pgsift's own, and so is in no pg_proc.
const changesFunction = "pgsift_changes"

// ChangeReader is a Session that can read the WAL.
type ChangeReader interface {
	// Changes returns the function that lists the row changes in a database. It takes a table's name, or nothing.
	Changes(db *catalog.Database, path catalog.Path) (*expr.Set, error)
}

func isChangesCall(n *pg.FuncCall) bool {
	return slices.Equal(words(n.GetFuncname()), []string{changesFunction})
}

func (b *binder) changesCall(n *pg.FuncCall) (*expr.Expr, error) {
	reader, canRead := b.Session.(ChangeReader)
	if !canRead || len(n.GetArgs()) > 1 || n.GetAggStar() || n.GetOver() != nil {
		return nil, sqlstate.Errorf(sqlstate.UndefinedFunction, "%s takes one table's name, or nothing", changesFunction).
			WithHint("Write SELECT * FROM %s('orders').", changesFunction)
	}
	set, err := reader.Changes(b.DB, b.Path)
	if err != nil {
		return nil, err
	}
	function := &catalog.Function{Name: changesFunction, Schema: catalog.SystemSchema, Signature: changesFunction, Strict: true, ReturnsSet: true, Outputs: set.Outputs}
	var args []*expr.Expr
	for _, node := range n.GetArgs() {
		arg, err := b.whole(node)
		if err == nil {
			arg, err = b.coerce(arg, b.textType, types.NoModifier, onAssignment)
		}
		if err != nil {
			return nil, err
		}
		args, function.Args = append(args, arg), append(function.Args, b.textType)
	}
	if function.Result, err = b.DB.Type(types.RecordOID); err != nil {
		return nil, err
	}
	e, err := b.node(expr.SetCall, set.Outputs[0].Type, args...)
	if err != nil {
		return nil, err
	}
	e.Call, e.Set = &expr.Call{Function: function}, set
	return e, nil
}
