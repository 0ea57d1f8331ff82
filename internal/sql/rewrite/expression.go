package rewrite

import (
	"slices"
	"strings"

	"github.com/pgsift/pgsift/internal/base/slice"
	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/sql/logical"
	"github.com/pgsift/pgsift/internal/value/types"
)

// isPerRow reports whether a target has one value for each row, and reads no other row.
func isPerRow(e *expr.Expr) bool { return !e.Has(expr.Windowed) && !e.Has(expr.SetCall) }

// isMovable reports whether e may be computed in another place, or in two, for little more than it costs now.
func isMovable(e *expr.Expr) bool { return e.Size <= MaxTerms && !e.IsVolatile() && !e.IsCorrelated() }

func null(like *expr.Expr) *expr.Expr { return like.AsConst(types.Element{Null: true}) }

func word(like *expr.Expr, n int64) *expr.Expr {
	return like.AsConst(types.Element{Datum: types.Datum{Word: n}})
}

// orElse returns COALESCE of an integer or a condition, and a constant.
func orElse(e *expr.Expr, n int64) *expr.Expr { return expr.New(expr.Coalesce, e.Type, e, word(e, n)) }

// total has PostgreSQL's functions that, though not leakproof, have a result for any row that is met in practice. They
// fail for a bad constant, such as a unit or a pattern, or for a result past the range of a type of four bytes or more.
var total = strings.Fields(`
	int4pl int4mi int4mul int8pl int8mi int8mul int48pl int48mi int48mul int84pl int84mi int84mul
	int24pl int24mi int24mul int42pl int42mi int42mul int28pl int28mi int28mul int82pl int82mi int82mul
	float8pl float8mi float8mul numeric_add numeric_sub numeric_mul numeric_uminus abs round
	text textcat lower upper length btrim bpcharlike bpcharnlike textlike textnlike texticlike texticnlike
	date_pli date_mii date_trunc date_part extract
	jsonb_object_field jsonb_object_field_text jsonb_contains jsonb_exists arraycontains arrayoverlap
	ROW field to_json to_jsonb row_to_json json_build_object jsonb_build_object json_build_array jsonb_build_array`)

// mayFail reports whether some row could make e an error, as a division or a cast from text can.
func mayFail(e *expr.Expr) bool {
	switch e.Op {
	case expr.Function, expr.Any, expr.All:
		if e.Has(expr.Column) && !isTotal(e) {
			return true
		}
	case expr.ViaText:
		if e.Type.Kind != types.Text {
			return true
		}
	case expr.Subquery, expr.MapArray, expr.SetCall, expr.Stack, expr.Failure, expr.Windowed:
		return true
	default:
	}
	return slices.ContainsFunc(e.Args, mayFail)
}

func isTotal(e *expr.Expr) bool {
	f := e.Call.Function
	if f == nil {
		return false
	}
	widens := len(e.Args) == 1 && logical.IsInteger(e.Args[0].Type) && e.Type.Kind == types.Numeric && f.Is("numeric")
	return f.Leakproof || f.Own && e.Call.Outcomes() != 0 || widens || f.Is(total...)
}

// itemMayFail is mayFail for all that an item computes.
func itemMayFail(f *logical.From) (fails bool) {
	f.Walk(func(f *logical.From) {
		f.Change(logical.Visiting(func(e *expr.Expr) { fails = fails || mayFail(e) }))
	})
	return fails
}

// isLeakproof reports whether e can neither fail for a row nor show it.
func isLeakproof(e *expr.Expr) bool {
	switch e.Op {
	case expr.Function, expr.Any, expr.All:
		if e.Has(expr.Column) && (e.Call.Function == nil || !e.Call.Function.Leakproof) {
			return false
		}
	case expr.ViaText, expr.Subquery, expr.MapArray, expr.Stack, expr.Greatest, expr.Least:
		return !e.Has(expr.Column)
	default:
	}
	return slice.All(e.Args, isLeakproof)
}
