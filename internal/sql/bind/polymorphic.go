package bind

import (
	"strings"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/value/types"
)

// isGeneric reports whether a declared type is "any", or polymorphic.
func isGeneric(t *types.Type) bool { return t.Pseudo && strings.HasPrefix(t.Name, "any") }

func isCompatibleFamily(t *types.Type) bool { return strings.HasPrefix(t.Name, "anycompatible") }

func standsForArray(t *types.Type) bool {
	return t.Name == "anyarray" || t.Name == "anycompatiblearray"
}

func rangeKindOf(generic *types.Type) types.Kind {
	if strings.HasSuffix(generic.Name, "multirange") {
		return types.Multirange
	}
	return types.Range
}

// deduction is what a call's arguments make of the two polymorphic families.
// Each is nil if the arguments do not say.
type deduction struct {
	element, array *types.Type
	compatible     *types.Type
	// bounds names the range and multirange types.
	bounds *types.Bounds
}

// deduce reports whether arguments fit the polymorphic types that are declared for them.
func (b *binder) deduce(declared, given []*types.Type) (d deduction, fits bool, err error) {
	var compatibles []*types.Type
	for i, generic := range declared {
		if !isGeneric(generic) || generic.Name == "any" {
			continue
		}
		element := given[i]
		switch {
		case element == b.unknownType:
		case strings.HasSuffix(generic.Name, "range"):
			if element.Kind != rangeKindOf(generic) || d.bounds != nil && d.bounds.RangeOID != element.Bounds.RangeOID {
				return d, false, nil
			}
			d.bounds, element = element.Bounds, element.Bounds.Subtype
		case standsForArray(generic) && element.Kind == types.AnyArray:
			return d, false, sqlstate.Unsupported("an array function on a column of type anyarray").WithHint("Cast it first: ::text::text[].")
		case standsForArray(generic):
			element = element.Element
			if element == nil {
				return d, false, nil
			}
			if !isCompatibleFamily(generic) {
				if d.array != nil && d.array != given[i].Base() {
					return d, false, nil
				}
				d.array = given[i].Base()
			}
		}
		switch {
		case isCompatibleFamily(generic):
			compatibles = append(compatibles, element)
		case element == b.unknownType:
		case d.element != nil && d.element != element:
			return d, false, nil
		default:
			d.element = element
		}
	}
	if compatibles != nil {
		// Unlike in CASE, a literal has no say, so a domain stays itself beside one.
		if typed := b.withoutUnknown(compatibles); len(typed) > 0 {
			compatibles = typed
		}
		d.compatible, err = b.commonTypeIfAny(compatibles)
		if d.compatible == nil {
			return d, false, err
		}
	}
	return d, d.meetsLimits(declared), nil
}

func (d *deduction) meetsLimits(declared []*types.Type) bool {
	for _, generic := range declared {
		switch {
		case !isGeneric(generic):
		case generic.Name == "anyenum" && (d.element == nil || d.element.Kind != types.Enum || d.element.Underlying != nil),
			generic.Name == "anynonarray" && d.element != nil && d.element.Element != nil,
			generic.Name == "anycompatiblenonarray" && d.compatible.Element != nil:
			return false
		}
	}
	return true
}

// actual returns the type that a declared one stands for in a call.
func (b *binder) actual(d deduction, declared *types.Type) (*types.Type, error) {
	if !isGeneric(declared) {
		return declared, nil
	}
	element, isRange := d.element, strings.HasSuffix(declared.Name, "range")
	if isCompatibleFamily(declared) {
		element = d.compatible
	}
	switch {
	case element == nil || isRange && d.bounds == nil:
		return nil, sqlstate.Errorf(sqlstate.DatatypeMismatch, "could not determine polymorphic type because input has type unknown")
	case isRange && rangeKindOf(declared) == types.Range:
		return b.DB.Type(d.bounds.RangeOID)
	case isRange:
		return b.DB.Type(d.bounds.MultirangeOID)
	case !standsForArray(declared):
		return element, nil
	case d.array != nil && !isCompatibleFamily(declared):
		return d.array, nil
	}
	return b.arrayOf(element)
}

// instantiate converts a chosen overload's arguments, and returns its actual result type.
func (b *binder) instantiate(declared []*types.Type, result *types.Type, args []*expr.Expr) ([]*expr.Expr, *types.Type, error) {
	d, _, err := b.deduce(declared, expr.Types(args))
	if err != nil {
		return nil, nil, err
	}
	converted := make([]*expr.Expr, len(args))
	for i, arg := range args {
		var t *types.Type
		if declared[i].Pseudo && declared[i].Name == "any" {
			converted[i], err = b.settle(arg)
		} else if t, err = b.actual(d, declared[i]); err == nil {
			converted[i], err = b.coerce(arg, t, types.NoModifier, implicitly)
		}
		if err != nil {
			return nil, nil, err
		}
	}
	if len(args) == 2 && takesRecords(declared[0], converted[0].Type) && declared[0] == declared[1] {
		if err = b.matchRecords(converted); err != nil {
			return nil, nil, err
		}
	}
	if len(args) == 1 && takesRecords(result, converted[0].Type) {
		return converted, converted[0].Type, nil
	}
	result, err = b.actual(d, result)
	return converted, result, err
}
