package plan

import (
	"bytes"
	"errors"
	"slices"

	"github.com/pgsift/pgsift/internal/base/slice"
	"github.com/pgsift/pgsift/internal/sql/builtin"
	"github.com/pgsift/pgsift/internal/sql/eval"
	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/value/types"
)

func isConstant(e *expr.Expr) bool { return e.Op == expr.Const }

// valueOf returns a constant's value, or NULL for nil.
func valueOf(constant *expr.Expr) types.Element {
	if constant == nil {
		return types.Element{Null: true}
	}
	return constant.Value
}

func isNullConstant(e *expr.Expr) bool { return e.Op == expr.Const && e.Value.Null }

func boolConstant(like *expr.Expr, word int64) *expr.Expr {
	return like.AsConst(types.Element{Datum: types.Datum{Word: word}})
}

// fold computes the parts of an expression that read no column. As in
// PostgreSQL, an error there fails the query even if no row would reach it,
// unless constants alone rule its branch out.
func (s *statement) fold(e *expr.Expr) (*expr.Expr, error) {
	if e == nil || e.Op == expr.Const || e.Op == expr.Column {
		return e, nil
	}
	switch e.Op {
	case expr.Argument:
		if s.generic {
			return argumentParam(e), nil
		}
		value := e.AsConst(s.Args[e.Slot])
		if s.origins != nil {
			value.Origin = s.origins[e.Slot]
		}
		return value, nil
	case expr.Param, expr.Failure, expr.Bound:
		return e, nil
	case expr.And:
		return s.foldLogic(e, 0)
	case expr.Or:
		return s.foldLogic(e, 1)
	case expr.Case:
		return s.foldCase(e)
	case expr.Coalesce:
		return s.foldCoalesce(e)
	default:
	}
	args, err := expr.Map(e.Args, s.fold)
	if err != nil {
		return nil, err
	}
	e = e.WithArgs(args)
	switch {
	case e.Op == expr.Function && e.Call.Function.Strict && slices.ContainsFunc(args, isNullConstant):
		return e.AsConst(types.Element{Null: true}), nil
	case e.Op == expr.Subquery || e.Op == expr.Windowed || e.Op == expr.SetCall || !slice.All(args, isConstant):
		return e, nil
	case e.Op == expr.Array:
		return s.foldArray(e)
	}
	if e.Op == expr.Function && e.Call.Function.Volatile {
		return e, nil
	}
	value, err := eval.Constant(s.ctx, e, s.Mem, s.Style)
	if err == nil {
		value.Bytes = s.keep(value.Bytes)
		s.momentary = s.momentary || e.Op == expr.ViaText || e.Op == expr.MapArray || e.Call != nil && e.Call.Function != nil && !e.Call.Function.Immutable
		return e.AsConst(value), nil
	}
	// What depends on a setting is computed only for the rows that reach it.
	if errors.Is(err, builtin.ErrNotYet) || e.Op == expr.ViaText || e.Op == expr.Function && !e.Call.Function.Immutable {
		return e, nil
	}
	return nil, err
}

// keep returns bytes that last as long as the plan. Past a little, they stay where they are, in
// the query's memory and under its cap, and so the plan serves only this run.
func (s *statement) keep(value []byte) []byte {
	const mostKept = 1 << 20
	s.keptBytes += len(value)
	// What an Access makes outlives the memory that it is given.
	if s.keptBytes <= mostKept || s.origins != nil {
		return bytes.Clone(value)
	}
	s.momentary = true
	return value
}

// foldArray spares a long IN list a vector for each item.
func (s *statement) foldArray(e *expr.Expr) (*expr.Expr, error) {
	elements := make([]types.Element, len(e.Args))
	for i, arg := range e.Args {
		elements[i] = arg.Value
	}
	array, err := eval.Pack(e.Type, elements, s.Style)
	return e.AsConst(types.Element{Datum: types.Datum{Bytes: array}}), err
}

func (s *statement) foldLogic(e *expr.Expr, decisive int64) (*expr.Expr, error) {
	var kept []*expr.Expr
	for _, arg := range e.Args {
		switch arg, err := s.fold(arg); {
		case err != nil:
			return nil, err
		case arg.IsConst() && arg.Value.Word == decisive:
			return arg, nil
		case arg.Op == e.Op:
			kept = append(kept, arg.Args...)
		case !arg.IsConst():
			kept = append(kept, arg)
		}
	}
	switch {
	case len(kept) == 0:
		return boolConstant(e, decisive^1), nil
	case len(kept) == 1 || !slices.ContainsFunc(kept, func(arg *expr.Expr) bool { return !isConstant(arg) }):
		return kept[0], nil
	}
	return e.WithArgs(kept), nil
}

func (s *statement) foldCase(e *expr.Expr) (*expr.Expr, error) {
	var kept []*expr.Expr
	otherwise := e.Args[len(e.Args)-1]
	for arm := range slices.Chunk(e.Args[:len(e.Args)-1], 2) {
		test, err := s.fold(arm[0])
		if err != nil {
			return nil, err
		}
		if test.IsConst() && test.Value.Word == 1 {
			otherwise = arm[1]
			break
		}
		if !isConstant(test) {
			result, err := s.fold(arm[1])
			if err != nil {
				return nil, err
			}
			kept = append(kept, test, result)
		}
	}
	otherwise, err := s.fold(otherwise)
	if err != nil {
		return nil, err
	}
	return choiceOf(e, append(kept, otherwise)), nil
}

func (s *statement) foldCoalesce(e *expr.Expr) (*expr.Expr, error) {
	var kept []*expr.Expr
	for i, arg := range e.Args {
		arg, err := s.fold(arg)
		if err != nil {
			return nil, err
		}
		if !isNullConstant(arg) || i == len(e.Args)-1 {
			kept = append(kept, arg)
		}
		if arg.IsConst() {
			break
		}
	}
	return choiceOf(e, kept), nil
}

// choiceOf returns a CASE or COALESCE with what is left of its operands. It keeps e's collation.
func choiceOf(e *expr.Expr, args []*expr.Expr) *expr.Expr {
	if len(args) == 1 && isConstant(args[0]) {
		return e.AsConst(args[0].Value)
	}
	if len(args) == 1 && e.Type.Kind == types.Bool {
		return args[0] // An index may serve it.
	}
	return e.WithArgs(args)
}
