package bind

import (
	"slices"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/sql/builtin"
	"github.com/pgsift/pgsift/internal/sql/sysfunc"
	"github.com/pgsift/pgsift/internal/value/types"
)

// This file is the one place where a row of pg_proc becomes code.

// Routines runs users' functions in SQL and PL/pgSQL. They learn their actual types from the site of each call.
type Routines interface {
	Function(*catalog.Function) builtin.Function
	Set(*catalog.Function) builtin.SetFunction
}

func notBuilt(function *catalog.Function, operator string) error {
	switch {
	case !catalog.IsBuiltin(function.OID) && slices.ContainsFunc(function.Args, func(t *types.Type) bool { return t.Kind == types.CIText }):
		return sqlstate.Unsupported("the function %s(%s)", function.Name, typeNames(function.Args)).WithHint("If case does not matter to it, cast the arguments to text.")
	case operator != "":
		return sqlstate.Unsupported("the operator %s on %s", operator, typeNames(function.Args))
	}
	return sqlstate.Unsupported("the function %s(%s)", function.Name, typeNames(function.Args))
}

func (b *binder) implementations() sysfunc.Env {
	return sysfunc.Env{DB: b.DB, Path: b.sessionPath, Session: b.Session}
}

// scalarImplementation takes the operator that the call is written as, or "", and its actual result type.
func (b *binder) scalarImplementation(f *catalog.Function, operator string, result *types.Type) (builtin.Function, error) {
	if f.Own {
		implementation, built := b.implementations().Function(f.Signature)
		switch {
		case f.ReturnsSet:
		case built:
			return implementation, nil
		case b.runsAsSQL(f):
			return b.Routines.Function(f), nil
		}
		return implementation, notBuilt(f, operator)
	}
	if f.ReturnsSet {
		return builtin.Function{}, notBuilt(f, operator)
	}
	original, err := b.codeOf(f, result)
	if err != nil {
		return builtin.Function{}, err
	}
	if original == nil {
		return b.Routines.Function(f), nil
	}
	implementation, err := b.scalarImplementation(original, "", result)
	if original.Strict && !f.Strict {
		implementation = refusingNulls(f, implementation)
	}
	return implementation, err
}

func (b *binder) setImplementation(f *catalog.Function, result *types.Type) (builtin.SetFunction, error) {
	if f.Own {
		implementation, built := b.implementations().Set(f.Signature)
		switch {
		case built:
			return implementation, nil
		case b.runsAsSQL(f):
			return b.Routines.Set(f), nil
		}
		return implementation, notBuilt(f, "")
	}
	original, err := b.codeOf(f, result)
	switch {
	case err != nil:
		return builtin.SetFunction{}, err
	case original == nil:
		return b.Routines.Set(f), nil
	case original.Strict && !f.Strict:
		return builtin.SetFunction{}, notBuilt(f, "")
	}
	return b.setImplementation(original, result)
}

// runsAsSQL reports whether one of PostgreSQL's own functions is written in SQL.
func (b *binder) runsAsSQL(f *catalog.Function) bool {
	def, err := b.DB.Definition(f)
	return err == nil && (def.Language == catalog.LanguageSQL || f.HasStandIn()) && b.Routines != nil
}

// codeOf returns the built-in function of which a user's is an alias, or nil if Routines can run it.
func (b *binder) codeOf(f *catalog.Function, result *types.Type) (*catalog.Function, error) {
	def, err := b.DB.Definition(f)
	if err != nil {
		return nil, err
	}
	refusal := sqlstate.Unsupported("the function %s(%s), in the language %s,", f.Name, typeNames(f.Args), def.Language)
	switch {
	case def.Language == catalog.LanguageInternal:
		originals, err := b.DB.Borrowed(def)
		if err != nil {
			return nil, err
		}
		for _, original := range originals {
			if sameRepresentation(f, original) {
				return original, nil
			}
		}
		return nil, refusal
	case def.Language != catalog.LanguageSQL && def.Language != catalog.LanguagePLpgSQL || b.Routines == nil:
		return nil, refusal
	case result.Name == "trigger" && result.Pseudo:
		return nil, sqlstate.Errorf(sqlstate.FeatureNotSupported, "trigger functions can only be called as triggers")
	case result.OID == types.RecordOID && result.Kind != types.Composite && len(f.Outputs) == 0:
		return nil, sqlstate.Unsupported("a call of %s, which returns a record, without the record's columns", f.Name).
			WithHint("Call it in FROM, with a column definition list.")
	}
	return nil, nil
}

// sameRepresentation reports whether two functions take and give values that are stored alike.
func sameRepresentation(f, original *catalog.Function) bool {
	alike := func(a, b *types.Type) bool {
		return a.Base() == b.Base() || a.Kind == b.Kind && a.Kind != types.Unsupported && a.Kind <= types.JSONB && a.Kind != types.Enum
	}
	return f.ReturnsSet == original.ReturnsSet && alike(f.Result, original.Result) && slices.EqualFunc(f.Args, original.Args, alike) &&
		slices.EqualFunc(f.Outputs, original.Outputs, func(a, b catalog.Output) bool { return alike(a.Type, b.Type) })
}

// refusingNulls guards code that expects no NULL, under a name that is not STRICT. A server would read garbage.
func refusingNulls(f *catalog.Function, strict builtin.Function) builtin.Function {
	return builtin.Function{Prepare: func(site *builtin.Site) (builtin.Kernel, error) {
		kernel, err := strict.Charged(site)
		return func(call *builtin.Call) error {
			for _, arg := range call.Args {
				if slices.ContainsFunc(call.Rows, arg.IsNull) {
					return sqlstate.Unsupported("a NULL argument of %s, whose code is only for a STRICT function,", f.Name)
				}
			}
			return kernel(call)
		}, err
	}}
}
