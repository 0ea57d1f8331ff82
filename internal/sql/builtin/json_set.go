package builtin

import (
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/jsonb"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/memctx"
)

// jsonExpansion is a function that gives a row for each child of a container.
type jsonExpansion struct {
	name                 string
	keys, values, asText bool
}

func (r *registry) addJSONSets() {
	for _, e := range [...]jsonExpansion{
		{name: "_array_elements", values: true},
		{name: "_array_elements_text", values: true, asText: true},
		{name: "_each", keys: true, values: true},
		{name: "_each_text", keys: true, values: true, asText: true},
		{name: "_object_keys", keys: true},
	} {
		r.addSet("json"+e.name+"(json)", SetFunction{e.ofText})
		r.addSet("jsonb"+e.name+"(jsonb)", SetFunction{e.ofStored})
	}
}

func (e jsonExpansion) check(typeName string, kind jsonb.Kind) error {
	found := "an " + kind.String()
	switch {
	case e.keys && kind == jsonb.Object, !e.keys && kind == jsonb.Array:
		return nil
	case !kind.IsContainer():
		found = "a scalar"
	}
	if typeName == "jsonb" && !e.keys {
		return sqlstate.Errorf(sqlstate.InvalidParameterValue, "cannot extract elements from %s", found)
	}
	return sqlstate.Errorf(sqlstate.InvalidParameterValue, "cannot call %s%s on %s", typeName, e.name, found)
}

// store copies a child's key, and the value that was built with the outcome err.
func (e jsonExpansion) store(out []*batch.Vector, row uint16, mem *memctx.Context, key, value []byte, err error) error {
	if last := (Call{Out: out[len(out)-1]}); err != nil {
		err = last.absorbNull(row, err)
	} else if e.values {
		last.Out.Bytes[row], err = mem.Clone(value)
	}
	if e.keys && err == nil {
		out[0].Bytes[row], err = mem.Clone(key)
	}
	return err
}

func (e jsonExpansion) ofStored(site *Site) (Generator, error) {
	var children jsonb.Cursor
	var value []byte
	return stepwise{
		start: func(args []types.Element) error {
			root, err := jsonb.Root(args[0].Bytes)
			if err != nil {
				return err
			}
			children = root.Children()
			return e.check("jsonb", root.Kind())
		},
		step: func(out []*batch.Vector, row uint16, mem *memctx.Context) (_ bool, err error) {
			if !children.Next() {
				return false, children.Err()
			}
			if e.values {
				value, err = appendJSONBPart(value[:0], children.Value, e.asText, site.Style.Pool)
			}
			return true, e.store(out, row, mem, children.Key, value, err)
		},
	}, nil
}

func (e jsonExpansion) ofText(site *Site) (Generator, error) {
	reader := newTextReader(site)
	var children jsonb.TextCursor
	var value []byte
	return stepwise{
		start: func(args []types.Element) (err error) {
			text := args[0].Bytes
			kind := jsonb.TextKind(text)
			wrongKind := e.check("json", kind)
			// A fault in a scalar is found before its kind is.
			if wrongKind == nil || !kind.IsContainer() {
				children, err = reader.Children(text, e.keys || e.asText)
			}
			if err != nil {
				return err
			}
			return wrongKind
		},
		step: func(out []*batch.Vector, row uint16, mem *memctx.Context) (_ bool, err error) {
			if !children.Next() {
				return false, children.Err()
			}
			if e.values {
				value, err = appendJSONPart(value[:0], &reader, children.Text, e.asText)
			}
			return true, e.store(out, row, mem, children.Key, value, err)
		},
	}, nil
}
