package version

import "cmp"

// UnnamedBoundCursors is the variable of a PL/pgSQL cursor starting as NULL, and not as its own name.
const UnnamedBoundCursors Feature = 16

// olderSignatures has the functions whose arguments an older release declares otherwise, with the same meaning.
var olderSignatures = map[string]string{
	"array_append(anyarray,anyelement)":             "array_append(anycompatiblearray,anycompatible)",
	"array_cat(anyarray,anyarray)":                  "array_cat(anycompatiblearray,anycompatiblearray)",
	"array_position(anyarray,anyelement)":           "array_position(anycompatiblearray,anycompatible)",
	"array_position(anyarray,anyelement,int4)":      "array_position(anycompatiblearray,anycompatible,int4)",
	"array_positions(anyarray,anyelement)":          "array_positions(anycompatiblearray,anycompatible)",
	"array_prepend(anyelement,anyarray)":            "array_prepend(anycompatible,anycompatiblearray)",
	"array_remove(anyarray,anyelement)":             "array_remove(anycompatiblearray,anycompatible)",
	"array_replace(anyarray,anyelement,anyelement)": "array_replace(anycompatiblearray,anycompatible,anycompatible)",
	"get_bit(bytea,int4)":                           "get_bit(bytea,int8)",
	"lag(anyelement,int4,anyelement)":               "lag(anycompatible,int4,anycompatible)",
	"lead(anyelement,int4,anyelement)":              "lead(anycompatible,int4,anycompatible)",
	"set_bit(bytea,int4,int4)":                      "set_bit(bytea,int8,int4)",
	"width_bucket(anyelement,anyarray)":             "width_bucket(anycompatible,anycompatiblearray)",
}

// NewestSignature returns a built-in function's name and argument types as the newest release has them.
func NewestSignature(signature string) string { return cmp.Or(olderSignatures[signature], signature) }
