package catalog

import (
	"cmp"
	"slices"

	"github.com/pgsift/pgsift/internal/format/attr"
	"github.com/pgsift/pgsift/internal/value/types"
)

// maxTypeDepth bounds domains over arrays over domains, which damage could make endless.
const maxTypeDepth = 100

// orderingMethods are B-tree and hash, whose default operator classes define sorting and grouping.
var orderingMethods = []types.OID{403, 405}

// rangeCatalog is pg_range.
const rangeCatalog = 3541

// Type returns a type that other catalogs refer to.
func (d *Database) Type(oid types.OID) (*types.Type, error) { return d.typeAtDepth(oid, 0) }

func (d *Database) typeAtDepth(oid types.OID, depth int) (*types.Type, error) {
	if depth > maxTypeDepth {
		return nil, d.lacks(pgType, oid)
	}
	return d.types.get(oid, func() (*types.Type, error) {
		t, err := lookup(d, pgType, oid, func(r *row) (*types.Type, error) { return d.decodeType(r, depth) })
		if err != nil {
			return nil, err
		}
		return d.sharedType(t)
	})
}

func (d *Database) decodeType(r *row, depth int) (*types.Type, error) {
	t := &types.Type{
		OID:       r.oid("oid"),
		Name:      r.Name("typname"),
		Length:    r.Int2("typlen"),
		Align:     max(attr.AlignmentOf(r.Char("typalign")), 1),
		Category:  r.Char("typcategory"),
		Preferred: r.Bool("typispreferred"),
		Pseudo:    r.Char("typtype") == 'p',
		Collation: r.oid("typcollation"),
		ArrayOID:  r.oid("typarray"),
		Delimiter: r.Char("typdelim"),
	}
	var err error
	switch element := r.oid("typelem"); {
	case r.Char("typtype") == 'd':
		base, err := d.typeAtDepth(r.oid("typbasetype"), depth+1)
		if err != nil {
			return nil, err
		}
		t.Kind, t.Element, t.Labels, t.Underlying = base.Kind, base.Element, base.Labels, base.Base()
		t.Fields, t.Bounds, t.Folding, t.Lookup, t.OwnOrder = base.Fields, base.Bounds, base.Folding, base.Lookup, base.OwnOrder
		t.UnderlyingModifier = r.Int4("typtypmod")
		if base.Underlying != nil {
			t.UnderlyingModifier = base.UnderlyingModifier
		}
	case r.Char("typtype") == 'e':
		t.Kind = types.Enum
		t.Labels, err = d.labels(t.OID)
	case r.Char("typtype") == 'c':
		t.Kind = types.Composite
		t.Fields, err = d.fields(r.oid("typrelid"), depth)
	case r.Char("typtype") == 'r', r.Char("typtype") == 'm':
		err = d.decodeRange(t, r.Char("typtype") == 'm', depth)
	case element != 0 && t.Length == types.VarlenaLength:
		if t.Element, err = d.typeAtDepth(element, depth+1); err == nil && t.Element.Kind != types.Unsupported {
			t.Kind = types.Array
		}
	default:
		err = d.decodeBase(t, r)
	}
	if err == nil && t.Underlying == nil && !IsBuiltin(t.OID) && (t.Fields != nil || t.Bounds != nil || t.Labels != nil) {
		err = d.eachWith(pgOpclass, "opcintype", t.OID, func(class *row) error {
			t.OwnOrder = t.OwnOrder || class.Bool("opcdefault") && slices.Contains(orderingMethods, class.oid("opcmethod"))
			return nil
		})
	}
	return t, err
}

func (d *Database) decodeBase(t *types.Type, r *row) (err error) {
	t.Kind = types.BuiltinKind(t.OID)
	if t.Kind == types.Unsupported && !t.Pseudo && t.Length != types.CStringLength {
		t.Kind, err = d.extensionKind(t, r.oid("typinput"))
	}
	switch {
	case err != nil:
	case t.Kind == types.AnyArray:
		t.Lookup = d.Type
	case t.Kind == types.CIText:
		t.Folding, err = d.Collation(DefaultCollation)
	}
	return err
}

func (d *Database) decodeRange(t *types.Type, isMultirange bool, depth int) error {
	column := "rngtypid"
	t.Kind = types.Range
	if isMultirange {
		t.Kind, column = types.Multirange, "rngmultitypid"
	}
	err := d.eachWith(rangeCatalog, column, t.OID, func(r *row) (err error) {
		b := &types.Bounds{RangeOID: r.oid("rngtypid"), MultirangeOID: r.oid("rngmultitypid")}
		t.Bounds, b.OwnCanonical = b, r.oid("rngcanonical") != 0 && !IsBuiltin(b.RangeOID)
		if b.Subtype, err = d.typeAtDepth(r.oid("rngsubtype"), depth+1); err != nil {
			return err
		}
		if b.Order, err = d.Collation(cmp.Or(r.oid("rngcollation"), DefaultCollation)); err != nil || IsBuiltin(b.RangeOID) {
			return err
		}
		usual, err := d.hasUsualOrder(r.oid("rngsubopc"), b.Subtype)
		b.OwnOrder = !usual
		return err
	})
	if err == nil && t.Bounds == nil {
		err = d.lacks(rangeCatalog, t.OID)
	}
	return err
}

// fields returns the fields of a composite type, which are the columns of a relation.
func (d *Database) fields(relation types.OID, depth int) ([]types.Field, error) {
	r, err := d.existingRelation(relation)
	if err != nil {
		return nil, err
	}
	columns, err := r.attributes()
	if err != nil {
		return nil, err
	}
	fields := make([]types.Field, len(columns))
	for i, c := range columns {
		f := &fields[i]
		*f = types.Field{Name: c.Name, Modifier: c.Modifier, Collation: c.Collation, Dropped: c.typeOID == 0, Layout: c.Layout}
		if f.Dropped {
			continue
		}
		if c.Type, err = d.typeAtDepth(c.typeOID, depth+1); err != nil {
			return nil, err
		}
		if f.Order, err = d.Collation(cmp.Or(c.Collation, DefaultCollation)); err != nil {
			return nil, err
		}
		if f.Missing, err = c.missingValue(); err != nil {
			return nil, err
		}
		f.Type = c.Type
	}
	return fields, nil
}

func (d *Database) labels(enum types.OID) (*types.Labels, error) {
	var labels []types.Label
	order := map[types.OID]float64{}
	err := d.eachWith(pgEnum, "enumtypid", enum, func(r *row) error {
		labels = append(labels, types.Label{OID: r.oid("oid"), Text: r.Name("enumlabel")})
		order[r.oid("oid")] = r.Float4("enumsortorder")
		return nil
	})
	slices.SortFunc(labels, func(a, b types.Label) int { return cmp.Compare(order[a.OID], order[b.OID]) })
	return types.NewLabels(labels), err
}

// TypeNamed returns the type of a name in the first of schemas that has one, or nil.
func (d *Database) TypeNamed(schemas Path, name string) (*types.Type, error) {
	best, bestRank := types.OID(0), len(schemas)
	err := d.eachNamed(pgType, "typname", name, func(r *row) error {
		if rank := schemas.Rank(r.oid("typnamespace")); rank < bestRank {
			best, bestRank = r.oid("oid"), rank
		}
		return nil
	})
	if err != nil || best == 0 {
		return nil, err
	}
	return d.Type(best)
}

// TypeSchema returns the OID of a type's schema, or 0 if there is no such type.
func (d *Database) TypeSchema(oid types.OID) (schema types.OID, err error) {
	err = d.eachWith(pgType, "oid", oid, func(r *row) error {
		schema = r.oid("typnamespace")
		return nil
	})
	return schema, err
}

// HasConstraints reports whether a domain, or one beneath it, limits its values.
func (d *Database) HasConstraints(domain *types.Type) (bool, error) {
	limited := false
	for oid := domain.OID; oid != domain.Base().OID && !limited; {
		err := d.eachWith(pgConstraint, "contypid", oid, func(*row) error {
			limited = true
			return nil
		})
		if err != nil {
			return false, err
		}
		oid, err = lookup(d, pgType, oid, func(r *row) (types.OID, error) {
			limited = limited || r.Bool("typnotnull")
			return r.oid("typbasetype"), nil
		})
		if err != nil {
			return false, err
		}
	}
	return limited, nil
}
