package deparse

import (
	"slices"
	"strings"

	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/value/types"
)

// parameter is an input or an output of a function.
type parameter struct {
	name  string
	mode  byte
	typ   types.OID
	value node
}

func (w *writer) parameters(f *catalog.Row) []parameter {
	all := f.Words("proallargtypes", types.OidOID)
	if all == nil {
		for _, oid := range f.Vector("proargtypes", 4) {
			all = append(all, int64(oid))
		}
	}
	names, modes, defaults := f.Texts("proargnames"), f.Words("proargmodes", types.CharOID), f.Tree("proargdefaults").Items
	parameters := make([]parameter, len(all))
	// The defaults belong to the last inputs.
	for i, oid := range slices.Backward(all) {
		p := parameter{mode: 'i', typ: types.OID(oid)}
		if i < len(names) {
			p.name = names[i]
		}
		if i < len(modes) {
			p.mode = byte(modes[i])
		}
		if last := len(defaults) - 1; last >= 0 && p.mode != 'o' && p.mode != 't' {
			p.value, defaults = defaults[last], defaults[:last]
		}
		parameters[i] = p
	}
	return parameters
}

var modeWords = map[byte]string{'o': "OUT ", 'b': "INOUT ", 'v': "VARIADIC "}

func (w *writer) parameter(p parameter) string {
	return modeWords[p.mode] + when(p.name != "", w.quote(p.name)+" ") + w.typeName(p.typ)
}

func (p Printer) routine(oid types.OID, show func(w *writer, f *catalog.Row) string) (string, error) {
	return p.run(func(w *writer) string {
		f := w.FindRoutine(oid)
		if f == nil {
			return w.absent()
		}
		w.oneLine = true
		return show(w, f)
	})
}

// FunctionArguments is pg_get_function_arguments or, without defaults, pg_get_function_identity_arguments.
func (p Printer) FunctionArguments(oid types.OID, withDefaults bool) (string, error) {
	return p.routine(oid, func(w *writer, f *catalog.Row) string { return w.signature(f, withDefaults) })
}

func (w *writer) signature(f *catalog.Row, withDefaults bool) string {
	var texts []string
	for _, p := range w.parameters(f) {
		if p.mode != 't' {
			texts = append(texts, when(p.mode == 'i' && f.Char("prokind") == 'p', "IN ")+w.parameter(p))
			if withDefaults && !p.value.IsNil() {
				texts[len(texts)-1] += " DEFAULT " + w.bare(p.value)
			}
		}
	}
	aggregate := w.FindAggregate(f.OID("oid"))
	if aggregate == nil || aggregate.Char("aggkind") == 'n' {
		return strings.Join(texts, ", ")
	}
	direct := aggregate.Int2("aggnumdirectargs")
	if direct < 0 || direct > len(texts) || len(texts) == 0 {
		return w.malformed()
	}
	// One variadic parameter may serve both before and after ORDER BY.
	return strings.Join(texts[:direct], ", ") + when(direct > 0, " ") + "ORDER BY " + strings.Join(texts[min(direct, len(texts)-1):], ", ")
}

// FunctionResult is pg_get_function_result.
func (p Printer) FunctionResult(oid types.OID) (string, error) {
	return p.routine(oid, (*writer).result)
}

func (w *writer) result(f *catalog.Row) string {
	if f.Char("prokind") == 'p' {
		return w.absent()
	}
	if columns := slices.DeleteFunc(w.parameters(f), func(p parameter) bool { return p.mode != 't' }); len(columns) > 0 {
		return "TABLE(" + joined(columns, ", ", w.parameter) + ")"
	}
	return when(f.Bool("proretset"), "SETOF ") + w.typeName(f.OID("prorettype"))
}

// ParameterDefault is pg_get_function_arg_default. Its number counts inputs and outputs from 1.
func (p Printer) ParameterDefault(oid types.OID, number int) (string, error) {
	return p.routine(oid, func(w *writer, f *catalog.Row) string {
		parameters := w.parameters(f)
		if number < 1 || number > len(parameters) || parameters[number-1].value.IsNil() {
			return w.absent()
		}
		return w.bare(parameters[number-1].value)
	})
}
