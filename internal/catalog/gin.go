package catalog

import (
	"path"
	"strings"

	"github.com/pgsift/pgsift/internal/access/gin"
	"github.com/pgsift/pgsift/internal/value/collation"
	"github.com/pgsift/pgsift/internal/value/types"
)

const pgAmproc = 2603

// The numbers of a GIN class's support functions.
const (
	ginCompare      = 1
	ginExtractValue = 2
)

// GIN returns the descriptor of a GIN index.
func (i *Index) GIN() (*gin.Index, error) { return i.gin.Get(i.openGIN) }

func (i *Index) openGIN() (*gin.Index, error) {
	stored, err := i.Columns()
	if err != nil {
		return nil, err
	}
	index := &gin.Index{Columns: make([]gin.Column, len(i.Keys))}
	for n := range i.Keys {
		if index.Columns[n], err = i.db.ginColumn(&i.Keys[n], stored[n]); err != nil {
			return nil, err
		}
	}
	index.Pages, err = i.pages()
	return index, err
}

func (d *Database) ginColumn(key *IndexKey, stored *Column) (gin.Column, error) {
	class, err := d.ginClass(key.Class)
	if err != nil || stored.Type == nil {
		return gin.Column{}, err
	}
	column := gin.Column{Class: class, Layout: stored.Layout, Type: stored.Type}
	order := key.Collation
	switch class {
	case gin.Scalars:
		column.Type = key.valueType(stored)
	case gin.JSONBItems, gin.Lexemes:
		order = collation.C
	case gin.Trigrams:
		column.Alphabet = &gin.Alphabet{Locale: d.Locale, Column: key.Collation}
		if column.Alphabet.Default, err = d.Collation(DefaultCollation); err != nil || key.Collation == nil {
			return gin.Column{}, err
		}
	default:
	}
	// Keys that are themselves documents or arrays have orders that the index does not fully record.
	kind := column.Type.Kind
	if class == gin.UnknownClass || kind == types.Array || !hasSureOrder(column.Type) || order != nil && !order.Deterministic() {
		return gin.Column{}, nil
	}
	column.Compare, err = column.Type.Comparer(order)
	column.Ordered = err == nil && (order == nil || order.Descendable())
	if !column.Ordered {
		column.Compare, _ = column.Type.Comparer(collation.C)
		if column.Compare == nil {
			return gin.Column{}, nil
		}
	}
	return column, nil
}

// ginClass recognises an extension's class by the library that its functions are in, as well as by its name.
func (d *Database) ginClass(class *OperatorClass) (gin.Class, error) {
	if IsBuiltin(class.OID) {
		return map[string]gin.Class{"array_ops": gin.Arrays, "jsonb_ops": gin.JSONBItems, "jsonb_path_ops": gin.JSONBPaths, "tsvector_ops": gin.Lexemes}[class.Name], nil
	}
	compare, err := d.supportFunction(class, ginCompare)
	if err != nil {
		return gin.UnknownClass, err
	}
	extract, err := d.supportFunction(class, ginExtractValue)
	switch {
	case err != nil:
	case class.Name == "gin_trgm_ops" && extract == nativeCode{"pg_trgm", "gin_extract_value_trgm"} && compare == nativeCode{serverLibrary, "btint4cmp"}:
		return gin.Trigrams, nil
	case class.Name == strings.TrimPrefix(class.Input.Name, "any")+"_ops" && extract.library == "btree_gin" &&
		(compare.library == serverLibrary || compare.library == extract.library):
		return gin.Scalars, nil
	}
	return gin.UnknownClass, err
}

// nativeCode names a function that is written in C. It is empty for any other.
type nativeCode struct{ library, symbol string }

// serverLibrary stands for the server's own code.
const serverLibrary = "/"

func (d *Database) supportFunction(class *OperatorClass, number int) (nativeCode, error) {
	var function types.OID
	err := d.eachWith(pgAmproc, "amprocfamily", class.Family, func(r *row) error {
		if r.Int2("amprocnum") == number && r.oid("amproclefttype") == class.Input.OID && r.oid("amprocrighttype") == class.Input.OID {
			function = r.oid("amproc")
		}
		return nil
	})
	if err != nil || function == 0 {
		return nativeCode{}, err
	}
	return lookup(d, pgProc, function, func(r *row) (nativeCode, error) {
		file, err := r.detoasted("probin")
		if err != nil || file == nil && !IsBuiltin(function) {
			return nativeCode{}, err
		}
		symbol, err := r.detoasted("prosrc")
		if file == nil {
			return nativeCode{serverLibrary, string(symbol)}, err
		}
		return nativeCode{path.Base(string(file)), string(symbol)}, err
	})
}
