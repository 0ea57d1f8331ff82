package bind

import (
	"cmp"
	"slices"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/value/collation"
	"github.com/pgsift/pgsift/internal/value/types"
)

// node makes an expression, with the collation that its arguments or its type give it.
func (b *binder) node(op expr.Op, t *types.Type, args ...*expr.Expr) (*expr.Expr, error) {
	if err := checkSupported(t); err != nil {
		return nil, err
	}
	e := expr.New(op, t, args...)
	if len(args) > 0 {
		e.Position, e.Modifier = args[0].Position, inheritedModifier(op, args)
	}
	c, strength, err := b.mergeCollations(args)
	if err != nil || t.Collation == 0 {
		return e, err
	}
	if strength == expr.NotCollatable {
		strength = expr.Implicit
		c, err = b.DB.Collation(t.Collation)
	}
	e.Collation, e.Strength = c, strength
	return e, err
}

// inheritedModifier returns the length or precision of a node that only picks among values or packs them, if those agree on one.
func inheritedModifier(op expr.Op, args []*expr.Expr) int32 {
	switch op {
	case expr.Subscript, expr.Slice:
		return args[0].Modifier
	case expr.Case, expr.Coalesce, expr.Greatest, expr.Least, expr.Array, expr.Stack:
		last := len(args) - 1
		for i, arg := range args {
			if isTest := op == expr.Case && i%2 == 0; !isTest && arg.Modifier != args[last].Modifier {
				return types.NoModifier
			}
		}
		return args[last].Modifier
	default:
		return types.NoModifier
	}
}

func (b *binder) constant(t *types.Type, value types.Element) (*expr.Expr, error) {
	e, err := b.node(expr.Const, t)
	if err == nil {
		e.Value = value
	}
	return e, err
}

// wordConstant makes a constant of a type that has no collation.
func wordConstant(t *types.Type, word int64) *expr.Expr {
	e := expr.New(expr.Const, t)
	e.Value.Word = word
	return e
}

// condition makes a boolean node that compares nothing itself.
func (b *binder) condition(op expr.Op, args ...*expr.Expr) *expr.Expr {
	if len(args) == 1 && (op == expr.And || op == expr.Or) {
		return args[0]
	}
	return expr.New(op, b.boolType, args...)
}

// mergeCollations returns the collation that some expressions have together. A
// COLLATE clause beats a column's, which beats the database's.
func (b *binder) mergeCollations(args []*expr.Expr) (c *collation.Collation, strength expr.Strength, err error) {
	for _, arg := range args {
		switch {
		case arg.Strength > strength:
			c, strength = arg.Collation, arg.Strength
		case arg.Strength < strength || arg.Collation == c:
		case strength == expr.Explicit:
			return nil, 0, at(arg.Position, sqlstate.Errorf(sqlstate.CollationMismatch,
				"collation mismatch between explicit collations %q and %q", c.Name(), arg.Collation.Name()))
		case c == b.defaultCollation:
			c = arg.Collation
		case arg.Collation != b.defaultCollation:
			c, strength = nil, expr.Conflicting
		}
	}
	return c, strength, nil
}

// inputCollation returns the collation under which a function works, or nil if
// its arguments conflict. With no text among them it is the database's, which
// orders the strings inside jsonb.
func (b *binder) inputCollation(args ...*expr.Expr) (*collation.Collation, error) {
	c, strength, err := b.mergeCollations(args)
	if strength == expr.NotCollatable {
		c = b.defaultCollation
		// Before names had a collation, they were always compared as bytes.
		if slices.ContainsFunc(args, func(arg *expr.Expr) bool { return cmp.Or(arg.Type.Element, arg.Type).Kind == types.Name }) {
			c = collation.C
		}
	}
	return c, err
}

// noteOrder records the collations that have a say in the order of a type's values: c, and those within the type.
func (b *binder) noteOrder(c *collation.Collation, t *types.Type) {
	if t.Collation != 0 {
		b.noteCollation(c)
	}
	if t.Kind.InWord() || t.Kind == types.Text {
		return
	}
	for part := range t.Parts() {
		if part.Kind == types.JSONB {
			b.noteCollation(b.defaultCollation)
		}
		if part.Bounds != nil && part.Bounds.Subtype.Collation != 0 {
			b.noteCollation(part.Bounds.Order)
		}
		for _, field := range part.Fields {
			if field.Type != nil && field.Type.Collation != 0 {
				b.noteCollation(field.Order)
			}
		}
	}
}

// noteEquality records a collation under which values are tested for equality, if its library has a say in that.
func (b *binder) noteEquality(c *collation.Collation) {
	if c != nil && !c.Deterministic() {
		b.noteCollation(c)
	}
}

func (b *binder) noteCollation(c *collation.Collation) {
	if c != nil && !slices.Contains(b.ordered, c) {
		b.ordered = append(b.ordered, c)
	}
}

const collateHint = "Use the COLLATE clause to set the collation explicitly."

// checkKey makes sure that e's values can be grouped, or if ordered is set, sorted.
// Whether this host has its collation is learned only if the plan needs that.
func (b *binder) checkKey(e *expr.Expr, ordered bool) (err error) {
	switch {
	case e.Strength == expr.Conflicting:
		err = sqlstate.Errorf(sqlstate.CollationMismatch, "collation mismatch between implicit collations").WithHint(collateHint)
	case ordered:
		b.noteOrder(cmp.Or(e.Collation, b.defaultCollation), e.Type)
		_, err = e.Type.Comparer(collation.C)
	default:
		b.noteEquality(e.Collation)
		_, err = e.Type.Keyer(collation.C)
	}
	return at(e.Position, err)
}
