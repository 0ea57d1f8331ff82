package builtin

import (
	"strings"

	"github.com/pgsift/pgsift/internal/value/types"
)

// These are held to what functions really allocate by TestEveryFunctionIsCharged, in package conn.
const (
	// copyScratch covers a result of the argument's size that append grows to, and a copy or two.
	copyScratch = 8
	// escapeScratch covers a result several times that size.
	escapeScratch = 32
	// listScratch covers a value that is taken apart into a list or a tree.
	listScratch = 128
	// templateScratch covers a list with a large entry for each byte.
	templateScratch = 512
)

// usualScratch goes by the argument's type.
func usualScratch(site *Site, arg int) int {
	switch site.Args[arg].Kind {
	case types.Unknown, types.Text, types.Bpchar, types.Bytea, types.JSON, types.JSONB, types.Composite, types.CIText, types.Range:
		return copyScratch
	case types.Multirange:
		return escapeScratch + copyScratch
	default:
		return listScratch
	}
}

func everyArgument(n int) scratch { return func(*Site, int) int { return n } }

func noScratch(*Site, int) int { return 0 }

// scratchOf returns the scratch of the functions of a signature's name, or nil for the usual one.
func scratchOf(signature string) scratch {
	name, _, _ := strings.Cut(signature, "(")
	switch name {
	case "length", "char_length", "character_length", "octet_length", "bit_length", "substr", "left", "right", "ltrim", "rtrim", "btrim",
		"position", "strpos", "starts_with", "split_part", "text", "varchar", "bpchar", "name", "ascii", "get_byte", "get_bit",
		"md5", "sha224", "sha256", "sha384", "sha512", "crc32", "crc32c", "num_nulls", "num_nonnulls",
		"textcat", "byteacat", "textanycat", "anytextcat", "concat", "concat_ws", "repeat", "replace", "lpad", "rpad",
		"string_to_array", "string_to_table", "cardinality", "trim_array", "generate_subscripts",
		"to_json", "to_jsonb", "row_to_json", "quote_literal", "quote_nullable":
		return noScratch
	case "unnest":
		return unnestScratch
	case "encode", "translate":
		return everyArgument(escapeScratch)
	case "normalize", "is_normalized", "parse_ident", "regclass", "array_to_tsvector", "ltree:text2ltree", "ltree:ltree_addtext", "ltree:ltree_textadd":
		return everyArgument(listScratch)
	case "to_char", "to_number", "to_date", "to_timestamp", "aclexplode":
		return everyArgument(templateScratch)
	}
	switch {
	case strings.HasSuffix(name, "iclike"), strings.HasSuffix(name, "icnlike"):
		return patternScratch(copyScratch)
	case strings.HasSuffix(name, "like"), strings.HasPrefix(name, "jsonb_path_"), name == "substring",
		strings.Contains(name, "regex") && !strings.HasPrefix(name, "ltree:"):
		return patternScratch(0)
	case strings.Contains(name, "_record"):
		return nil
	case strings.HasPrefix(name, "json"), strings.HasPrefix(name, "array_"):
		return noScratch
	}
	return nil
}

func unnestScratch(site *Site, arg int) int {
	if site.Args[arg].Kind == types.Array {
		return 0
	}
	return usualScratch(site, arg)
}

// patternScratch is for a function that compiles its later arguments, and applies them to its first.
func patternScratch(subject int) scratch {
	return func(site *Site, arg int) int {
		switch kind := site.Args[arg].Kind; {
		case kind == types.Bits:
			return copyScratch
		case arg == 0 || kind == types.JSONB:
			return subject
		}
		return listScratch
	}
}

// scratch is for the keys, or the C strings, that a comparison may make.
func (o Outcomes) scratch(site *Site, arg int) int {
	switch t := site.Args[arg]; {
	case t.Kind == types.Bytea, o.isEquality() && t.IsOwnKey(site.Collation), t.Kind == types.Text && site.Collation != nil && site.Collation.Bytewise():
		return 0
	case t.Kind == types.Text, t.Kind == types.Bpchar:
		return copyScratch / 2
	case t.Kind == types.JSONB, t.Kind == types.Array:
		return 2 * copyScratch
	default:
		return escapeScratch
	}
}
