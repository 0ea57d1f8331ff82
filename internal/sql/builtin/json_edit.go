package builtin

import (
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/jsonb"
	"github.com/pgsift/pgsift/memctx"
)

// editChooser says what a row's arguments ask for. It returns no edit to leave the document as it is.
type editChooser func(args []*batch.Vector, row uint16) (edit jsonb.Edit, wanted bool, err error)

func (r *registry) addJSONEdits() {
	r.add("jsonb_delete_path(jsonb,_text)", jsonbEditor(func([]*batch.Vector, uint16) (jsonb.Edit, bool, error) {
		return jsonb.Edit{Action: jsonb.Delete}, true, nil
	}))
	r.add("jsonb_insert(jsonb,_text,jsonb,bool)", jsonbEditor(editByFlag(jsonb.InsertBefore, jsonb.InsertAfter)))
	r.add("jsonb_set(jsonb,_text,jsonb,bool)", jsonbEditor(editByFlag(jsonb.Replace, jsonb.Set)))
	r.add("jsonb_set_lax(jsonb,_text,jsonb,bool,text)", jsonbEditor(chooseLaxEdit))
}

// editByFlag takes a NULL value for JSON's null.
func editByFlag(ifFalse, ifTrue jsonb.Action) editChooser {
	return func(args []*batch.Vector, row uint16) (edit jsonb.Edit, _ bool, err error) {
		edit.Action = ifFalse
		if flagged(args, 3, row) {
			edit.Action = ifTrue
		}
		if !args[2].IsNull(row) {
			edit.Value, err = jsonb.Root(args[2].Bytes[row])
		}
		return edit, true, err
	}
}

func chooseLaxEdit(args []*batch.Vector, row uint16) (edit jsonb.Edit, wanted bool, err error) {
	if args[0].IsNull(row) || args[1].IsNull(row) || args[3].IsNull(row) {
		return edit, false, errNull
	}
	if !args[4].IsNull(row) {
		// The longest treatment is far shorter than this.
		treatment := string(args[4].Bytes[row][:min(len(args[4].Bytes[row]), shortArgument)])
		switch {
		case !args[2].IsNull(row) || treatment == "use_json_null":
			return editByFlag(jsonb.Replace, jsonb.Set)(args, row)
		case treatment == "delete_key" || treatment == "return_target":
			return jsonb.Edit{Action: jsonb.Delete}, treatment == "delete_key", nil
		case treatment == "raise_exception":
			return edit, false, sqlstate.Errorf(sqlstate.NullValueNotAllowed, "JSON value must not be null")
		}
	}
	return edit, false, sqlstate.Errorf(sqlstate.InvalidParameterValue,
		`null_value_treatment must be "delete_key", "return_target", "use_json_null", or "raise_exception"`)
}

func jsonbEditor(choose editChooser) Function {
	return Function{Prepare: func(site *Site) (Kernel, error) {
		steps, maker := newArrayArgument(site, 1), newJSONBMaker(site)
		var path [][]byte
		return BuildRows(func(dst []byte, args []*batch.Vector, row uint16) ([]byte, error) {
			edit, wanted, err := choose(args, row)
			if err != nil {
				return nil, err
			}
			if !wanted {
				return site.Style.Append(dst, args[0].Bytes[row])
			}
			if err := steps.loadRow(args[1], row); err != nil {
				return nil, err
			}
			if len(steps.dims) > 1 {
				return nil, sqlstate.Errorf(sqlstate.ArraySubscriptError, "wrong number of array subscripts")
			}
			if path, err = memctx.Grow(site.Style.Pool, path[:0], len(steps.elements)); err != nil {
				return nil, err
			}
			path = path[:len(steps.elements)]
			for i, step := range steps.elements {
				path[i] = step.Bytes
				if step.Null {
					path[i] = nil
				}
			}
			root, err := jsonb.Root(args[0].Bytes[row])
			if err != nil {
				return nil, err
			}
			return maker.AppendEdited(dst, root, path, edit)
		}), nil
	}}
}
