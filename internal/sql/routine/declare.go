package routine

import (
	"slices"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/sql/bind"
	"github.com/pgsift/pgsift/internal/sql/plpgsql"
	"github.com/pgsift/pgsift/internal/value/collation"
	"github.com/pgsift/pgsift/internal/value/types"
)

// typed is a type with its length or precision.
type typed struct {
	t        *types.Type
	modifier int32
}

func bare(t *types.Type) typed { return typed{t, types.NoModifier} }

func typeOf(field types.Field) typed { return typed{field.Type, field.Modifier} }

// unassigned is the type of a record variable that has had no value yet.
var unassigned = bare(types.NewRecord(nil))

// declaration is what a variable's declaration comes to.
type declaration struct {
	typed
	// loose is set if the variable takes the type of what it is assigned: that of a row, if isRecord is set too.
	loose, isRecord bool
	// collation is nil unless the declaration names or copies one.
	collation *collation.Collation
}

func declarationOf(as typed) declaration {
	if as.t.OID == types.RecordOID && as.t.Kind != types.Composite {
		return declaration{typed: unassigned, loose: true, isRecord: true}
	}
	return declaration{typed: as}
}

// declare finds the types of all variables.
func (r *routine) declare() error {
	inputs, outputs := r.args, []*types.Type{r.result}
	if len(r.function.Outputs) > 1 {
		outputs = nil
		for _, field := range r.result.Fields {
			outputs = append(outputs, field.Type)
		}
	}
	for _, p := range r.parameters {
		actual := r.result
		if p.Out {
			actual, outputs = outputs[0], outputs[1:]
		}
		if p.In {
			actual, inputs = inputs[0], inputs[1:]
		}
		r.declared = append(r.declared, declarationOf(bare(actual)))
	}
	for _, v := range r.variables[len(r.parameters):] {
		d, err := r.declaredAs(v.Type)
		if err == nil && v.Collation != "" {
			d.collation, err = bind.CollationSpelled(r.env.Bind, r.encoded(v.Collation))
		}
		if err != nil {
			return err
		}
		r.declared = append(r.declared, d)
	}
	return nil
}

// encoded returns a part of the body, which is UTF-8, in the database's encoding.
func (r *routine) encoded(text string) string {
	converted, err := r.env.Bind.DB.Codec().FromUTF8(nil, []byte(text))
	if err != nil {
		return text
	}
	return string(converted)
}

func (r *routine) declaredAs(written plpgsql.Type) (declaration, error) {
	switch {
	case written.Name != "":
		t, modifier, err := bind.TypeSpelled(r.env.Bind, r.encoded(written.Name))
		if err != nil {
			return declaration{}, err
		}
		return declarationOf(typed{t, modifier}), nil
	case written.Copied == nil:
		return declaration{typed: unassigned, loose: true}, nil
	}
	d, err := r.copied(written)
	if err == nil && written.Array && d.t.Element == nil {
		d.t, err = r.env.Bind.DB.Type(d.t.ArrayOID)
	}
	return d, err
}

// copied resolves %TYPE and %ROWTYPE.
func (r *routine) copied(written plpgsql.Type) (declaration, error) {
	v, used := written.Scope.Find(written.Copied, func(*plpgsql.Variable) bool { return false })
	if !written.Row && used == len(written.Copied) {
		return r.declared[v.Number], nil
	}
	parts := slices.Clone(written.Copied)
	for i := range parts {
		parts[i] = r.encoded(parts[i])
	}
	if written.Row {
		relation, err := r.relationNamed(parts)
		if err != nil {
			return declaration{}, err
		}
		t, err := relation.RowType()
		return declaration{typed: bare(t)}, err
	}
	name := parts[len(parts)-1]
	relation, err := r.relationNamed(parts[:len(parts)-1])
	if err != nil {
		return declaration{}, err
	}
	column, err := relation.Column(name)
	if err != nil {
		return declaration{}, err
	}
	if column == nil {
		return declaration{}, sqlstate.Errorf(sqlstate.UndefinedColumn, `column "%s" of relation "%s" does not exist`, name, relation.Name)
	}
	d := declaration{typed: typed{column.Type, column.Modifier}}
	if column.Collation != 0 && r.collation == nil {
		d.collation, err = r.env.Bind.DB.Collation(column.Collation)
	}
	return d, err
}

func (r *routine) relationNamed(parts []string) (*catalog.Relation, error) {
	if len(parts) == 0 {
		return nil, misread(sqlstate.Errorf(sqlstate.UndefinedObject, "the variable before %%TYPE does not exist"))
	}
	schema := ""
	if len(parts) > 1 {
		schema = parts[len(parts)-2]
	}
	return r.env.Bind.DB.FindRelation(schema, parts[len(parts)-1], r.env.Bind.Path)
}
