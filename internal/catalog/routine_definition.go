package catalog

import (
	"github.com/pgsift/pgsift/internal/format/nodetree"
	"github.com/pgsift/pgsift/internal/value/types"
)

// The languages whose functions can run, as pg_language names them.
const (
	LanguageInternal = "internal"
	LanguageSQL      = "sql"
	LanguagePLpgSQL  = "plpgsql"
)

// Definition is what it takes to run a user's function.
type Definition struct {
	Language string
	// Source is the body's text, in the database's encoding.
	Source string
	// Stored is set if the body was written as RETURN or BEGIN ATOMIC. Statements then has its QUERY nodes.
	Stored     bool
	Statements []nodetree.Node
	// Config has the SET clauses, each as name=value.
	Config          []string
	SecurityDefiner bool
	Owner           types.OID
}

// Definition reads a function's body and settings.
func (d *Database) Definition(f *Function) (*Definition, error) {
	return f.definition.Get(func() (*Definition, error) {
		if f.HasStandIn() {
			return standIns[f.Signature], nil
		}
		reader := Reader{DB: d}
		r := reader.Get("pg_proc", f.OID)
		def := &Definition{
			Language: reader.Get("pg_language", r.OID("prolang")).Name("lanname"), Source: r.Text("prosrc"), Stored: !r.IsNull("prosqlbody"),
			Config: r.Texts("proconfig"), SecurityDefiner: r.Bool("prosecdef"), Owner: r.OID("proowner"),
		}
		if body := r.Tree("prosqlbody"); body.Word == "QUERY" {
			def.Statements = []nodetree.Node{body}
		} else {
			def.Statements = body.Item(0).Items
		}
		return def, reader.Err()
	})
}

// Borrowed returns the built-in functions that have the same code as one of LANGUAGE internal.
func (d *Database) Borrowed(def *Definition) ([]*Function, error) {
	reader := Reader{DB: d}
	var found []*Function
	for _, r := range reader.All("pg_proc") {
		if !IsBuiltin(r.OID("oid")) || r.Char("prokind") != 'f' || r.Text("prosrc") != def.Source {
			continue
		}
		f, err := d.Function(r.OID("oid"))
		if err != nil {
			return nil, err
		}
		found = append(found, f)
	}
	return found, reader.Err()
}

// The kinds of aggregate, as pg_aggregate.aggkind has them.
const (
	AggKindNormal       = 'n'
	AggKindOrderedSet   = 'o'
	AggKindHypothetical = 'h'
)

// Aggregate is a row of pg_aggregate.
type Aggregate struct {
	Kind       byte
	DirectArgs int
	// Final and Moving may be nil. Moving is the transition function for frames whose start moves.
	Transition, Final, Moving *Function
	// FinalExtra is set if Final also takes a NULL for each argument.
	FinalExtra bool
	State      *types.Type
	// Initial is the text of the first state, or nil for NULL.
	Initial *string
}

// Aggregate reads how an aggregate is computed.
func (d *Database) Aggregate(f *Function) (*Aggregate, error) {
	reader := Reader{DB: d}
	r := reader.Find("pg_aggregate", "aggfnoid", f.OID)
	if r == nil {
		reader.Fail(d.lacks(aggregateCatalog, f.OID))
		return nil, reader.Err()
	}
	function := func(column string) *Function {
		if r.OID(column) == 0 && column != "aggtransfn" {
			return nil
		}
		found, err := d.Function(r.OID(column))
		reader.Fail(err)
		return found
	}
	state, err := d.Type(r.OID("aggtranstype"))
	reader.Fail(err)
	a := &Aggregate{
		Kind: r.Char("aggkind"), DirectArgs: r.Int2("aggnumdirectargs"), FinalExtra: r.Bool("aggfinalextra"), State: state,
		Transition: function("aggtransfn"), Final: function("aggfinalfn"), Moving: function("aggmtransfn"),
	}
	if !r.IsNull("agginitval") {
		a.Initial = new(r.Text("agginitval"))
	}
	return a, reader.Err()
}

// BuiltinAggregatesLike returns the built-in aggregates that have the same functions and first state as a.
func (d *Database) BuiltinAggregatesLike(a *Aggregate) ([]*Function, error) {
	var final types.OID
	if a.Final != nil {
		final = a.Final.OID
	}
	reader := Reader{DB: d}
	var found []*Function
	for _, r := range reader.With("pg_aggregate", "aggtransfn", a.Transition.OID) {
		sameStart := r.IsNull("agginitval") == (a.Initial == nil) && (a.Initial == nil || r.Text("agginitval") == *a.Initial)
		if !IsBuiltin(r.OID("aggfnoid")) || r.OID("aggfinalfn") != final || !sameStart {
			continue
		}
		f, err := d.Function(r.OID("aggfnoid"))
		if err != nil {
			return nil, err
		}
		found = append(found, f)
	}
	return found, reader.Err()
}
