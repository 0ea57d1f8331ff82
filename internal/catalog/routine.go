package catalog

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/pgsift/pgsift/internal/base/lasting"
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/nodetree"
	"github.com/pgsift/pgsift/internal/format/version"
	"github.com/pgsift/pgsift/internal/value/types"
)

// Function is a row of pg_proc.
type Function struct {
	OID    types.OID
	Name   string
	Schema types.OID
	Args   []*types.Type
	Result *types.Type
	// Variadic is the type of each argument that the last of Args collects, or nil.
	Variadic *types.Type
	// ArgNames is empty, or has a name for each of Args: "" for one that has none.
	ArgNames []string
	// Defaults has the expressions that stand in for the last arguments.
	Defaults []nodetree.Node
	// Signature is the key of the function's implementation, such as "int4pl(int4,int4)".
	Signature string

	IsAggregate, IsWindow, IsProcedure bool
	Strict, ReturnsSet, Leakproof      bool
	// Immutable is set if the result depends on no setting.
	Immutable bool
	// Volatile is set if two calls with the same arguments may differ.
	Volatile bool
	// Own is set if the code is PostgreSQL's or an extension's, never a user's.
	// An extension's Signature starts with its library, as in "citext:citext_eq(citext,citext)".
	Own bool
	// Outputs has the OUT parameters, if there are any.
	Outputs []Output
	// Parameters has the inputs and the outputs, in the order of their declaration.
	Parameters []Parameter

	definition *lasting.Value[*Definition]
}

// Is reports whether the function's code is that of a built-in one of some names. A user's function
// of such a name is not, and an extension's is only if it is the same function for its own type. f may be nil.
func (f *Function) Is(names ...string) bool {
	if f == nil || !f.Own {
		return false
	}
	name, _, _ := strings.Cut(strings.TrimPrefix(f.Signature, "citext:"), "(")
	return slices.Contains(names, name)
}

// Parameter is a parameter as it was declared. Its name may be "".
type Parameter struct {
	Name    string
	Type    *types.Type
	In, Out bool
}

// Output is an OUT parameter of a function.
type Output struct {
	Name string
	Type *types.Type
}

// Function returns a function that other catalogs refer to.
func (d *Database) Function(oid types.OID) (*Function, error) {
	return d.functions.get(oid, func() (*Function, error) { return lookup(d, pgProc, oid, d.decodeFunction) })
}

// FunctionName returns the name and schema of a function, or "" if there is none with that OID.
func (d *Database) FunctionName(oid types.OID) (name string, schema types.OID, err error) {
	err = d.eachWith(pgProc, "oid", oid, func(r *row) error {
		name, schema = r.Name("proname"), r.oid("pronamespace")
		return nil
	})
	return name, schema, err
}

// FunctionsNamed returns the functions of a name, in every schema.
func (d *Database) FunctionsNamed(name string) ([]*Function, error) {
	return d.overloads.get(name, func() (overloads []*Function, err error) {
		err = d.eachNamed(pgProc, "proname", name, func(r *row) error {
			f, err := d.functions.get(r.oid("oid"), func() (*Function, error) { return d.decodeFunction(r) })
			overloads = append(overloads, f)
			return err
		})
		return overloads, err
	})
}

func (d *Database) optionalType(oid types.OID) (*types.Type, error) {
	if oid == 0 {
		return nil, nil
	}
	return d.Type(oid)
}

func (d *Database) decodeFunction(r *row) (f *Function, err error) {
	f = &Function{
		OID:         r.oid("oid"),
		Name:        r.Name("proname"),
		Schema:      r.oid("pronamespace"),
		IsAggregate: r.Char("prokind") == 'a',
		IsWindow:    r.Char("prokind") == 'w',
		IsProcedure: r.Char("prokind") == 'p',
		Leakproof:   r.Bool("proleakproof"),
		Strict:      r.Bool("proisstrict"),
		ReturnsSet:  r.Bool("proretset"),
		Immutable:   r.Char("provolatile") == 'i',
		Volatile:    r.Char("provolatile") == 'v',
		Own:         IsBuiltin(r.oid("oid")),
		definition:  new(lasting.Value[*Definition]),
	}
	var names []string
	for _, oid := range r.Vector("proargtypes", 4) {
		t, err := d.Type(types.OID(oid))
		if err != nil {
			return nil, err
		}
		f.Args, names = append(f.Args, t), append(names, t.Name)
	}
	f.Signature = version.NewestSignature(f.Name + "(" + strings.Join(names, ",") + ")")
	if library, isC := strings.CutPrefix(r.text("probin"), "$libdir/"); isC && !f.Own && r.text("prosrc") != "" {
		f.Signature, f.Own = library+":"+f.Signature, true
	}
	if f.Result, err = d.Type(r.oid("prorettype")); err != nil {
		return nil, err
	}
	if f.Variadic, err = d.optionalType(r.oid("provariadic")); err != nil {
		return nil, err
	}
	if err = d.adopt(r, f); err != nil {
		return nil, err
	}
	if err = d.decodeParameters(r, f); err != nil || r.IsNull("proargdefaults") {
		return f, err
	}
	defaults, err := r.tree("proargdefaults")
	f.Defaults = defaults.Items
	return f, err
}

// decodeParameters sorts the named parameters into inputs and outputs.
func (d *Database) decodeParameters(r *row, f *Function) error {
	names, err := d.textArray(r, "proargnames")
	if err != nil {
		return err
	}
	modes, err := d.elements(r, "proargmodes", types.CharOID)
	if err != nil {
		return err
	}
	all, err := d.elements(r, "proallargtypes", types.OidOID)
	if err != nil {
		return err
	}
	if len(modes) == 0 {
		for _, t := range f.Args {
			f.Parameters = append(f.Parameters, Parameter{Type: t, In: true})
		}
	}
	for i := range min(len(modes), len(all)) {
		t, err := d.Type(types.OID(all[i].Word))
		if err != nil {
			return err
		}
		mode := rune(modes[i].Word)
		f.Parameters = append(f.Parameters, Parameter{Type: t, In: strings.ContainsRune("ibv", mode), Out: strings.ContainsRune("obt", mode)})
	}
	for i := range min(len(f.Parameters), len(names)) {
		f.Parameters[i].Name = names[i]
	}
	for _, p := range f.Parameters {
		if p.In {
			f.ArgNames = append(f.ArgNames, p.Name)
		}
		if p.Out {
			f.Outputs = append(f.Outputs, Output{p.Name, p.Type})
		}
	}
	if len(f.ArgNames) != len(f.Args) {
		return sqlstate.Corrupt("the lists of the parameters of the function %s disagree", f.Name)
	}
	if len(names) == 0 {
		f.ArgNames = nil
	}
	// A function's only output is its result, but a procedure's is a row.
	if len(f.Outputs) == 0 || len(f.Outputs) == 1 && !f.IsProcedure {
		return nil
	}
	for i := range f.Outputs {
		f.Outputs[i].Name = cmp.Or(f.Outputs[i].Name, "column"+strconv.Itoa(i+1))
	}
	if !f.ReturnsSet {
		f.Result, err = d.RecordOf(f.Outputs)
	}
	return err
}

// RecordOf returns the type of the one row that some OUT parameters make.
func (d *Database) RecordOf(outputs []Output) (*types.Type, error) {
	fields := make([]types.Field, len(outputs))
	for i, output := range outputs {
		order, err := d.Collation(output.Type.Collation)
		if err != nil {
			return nil, err
		}
		fields[i] = types.Field{Name: output.Name, Type: output.Type, Modifier: types.NoModifier, Collation: output.Type.Collation, Order: order}
	}
	return types.NewRecord(fields), nil
}

func (r *row) tree(column string) (nodetree.Node, error) {
	text, err := r.detoasted(column)
	if err != nil {
		return nodetree.Node{}, err
	}
	return nodetree.Parse(string(text), r.table.cluster.Source.Control().Release)
}

// elements decodes an array column, which may be NULL.
func (d *Database) elements(r *row, column string, element types.OID) ([]types.Element, error) {
	array, err := r.detoasted(column)
	if err != nil || array == nil {
		return nil, err
	}
	t, err := d.Type(element)
	if err != nil {
		return nil, err
	}
	return t.ElementsOf(array)
}

func (d *Database) textArray(r *row, column string) (texts []string, err error) {
	elements, err := d.elements(r, column, types.TextOID)
	for _, e := range elements {
		texts = append(texts, string(e.Bytes))
	}
	return texts, err
}

// Operator is a row of pg_operator.
type Operator struct {
	OID    types.OID
	Name   string
	Schema types.OID
	// Args has one type for a prefix operator, and two for an infix one.
	Args     []*types.Type
	Function types.OID
}

// OperatorsNamed returns the operators of a name, in every schema.
func (d *Database) OperatorsNamed(name string) ([]*Operator, error) {
	return d.operators.get(name, func() (operators []*Operator, err error) {
		err = d.eachNamed(pgOperator, "oprname", name, func(r *row) error {
			o := &Operator{OID: r.oid("oid"), Name: name, Schema: r.oid("oprnamespace"), Function: r.oid("oprcode")}
			for _, column := range []string{"oprleft", "oprright"} {
				t, err := d.optionalType(r.oid(column))
				if err != nil {
					return err
				}
				if t != nil {
					o.Args = append(o.Args, t)
				}
			}
			// A shell, made by naming a commutator that was never defined, has no function.
			if o.Function != 0 {
				operators = append(operators, o)
			}
			return nil
		})
		return operators, err
	})
}

// Cast is a row of pg_cast.
type Cast struct {
	// Function is 0 unless Method is 'f'.
	Function types.OID
	// Context is 'i' for implicit, 'a' for assignment or 'e' for explicit.
	Context byte
	// Method is 'f' for a function, 'b' for the same bytes or 'i' for through text.
	Method byte
}

// CastsFrom returns the casts from a type, by their targets.
func (d *Database) CastsFrom(from types.OID) (map[types.OID]Cast, error) {
	return d.casts.get(from, func() (map[types.OID]Cast, error) {
		casts := map[types.OID]Cast{}
		return casts, d.eachWith(pgCast, "castsource", from, func(r *row) error {
			casts[r.oid("casttarget")] = Cast{r.oid("castfunc"), r.Char("castcontext"), r.Char("castmethod")}
			return nil
		})
	})
}
