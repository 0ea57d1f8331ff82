package catalog

import (
	"path"
	"slices"
	"strings"

	"github.com/pgsift/pgsift/internal/value/collation"
	"github.com/pgsift/pgsift/internal/value/types"
)

// extensionKinds has the kinds of extensions' types, by the code of their input functions.
var extensionKinds = map[nativeCode]types.Kind{
	{"hstore", "hstore_in"}: types.HStore,
	{"ltree", "ltree_in"}:   types.LTree, {"ltree", "lquery_in"}: types.LQuery,
	{"vector", "vector_in"}: types.Vector, {"vector", "halfvec_in"}: types.HalfVector, {"vector", "sparsevec_in"}: types.SparseVector,
	{"postgis", "LWGEOM_in"}: types.Spatial, {"postgis", "geography_in"}: types.Spatial,
}

// extensionOrders has the code that gives the order of an extension's kind.
var extensionOrders = map[types.Kind]nativeCode{
	types.CIText: {"citext", "citext_cmp"}, types.HStore: {"hstore", "hstore_cmp"}, types.LTree: {"ltree", "ltree_cmp"},
	types.Vector: {"vector", "vector_cmp"}, types.HalfVector: {"vector", "halfvec_cmp"},
}

// internalLanguage is the language of the functions that are compiled into the server.
const internalLanguage = 12

// codeOf returns the code of a row of pg_proc, whoever declared it. It leaves out a library's version, as in postgis-3.
func codeOf(r *row) (nativeCode, error) {
	file, err := r.detoasted("probin")
	if err != nil || file == nil && r.oid("prolang") != internalLanguage {
		return nativeCode{}, err
	}
	symbol, err := r.detoasted("prosrc")
	if file == nil {
		return nativeCode{serverLibrary, string(symbol)}, err
	}
	library, _, _ := strings.Cut(path.Base(string(file)), "-")
	return nativeCode{library, string(symbol)}, err
}

// extensionKind returns the kind of a base type that is not among the built-in ones that pgsift knows.
func (d *Database) extensionKind(t *types.Type, input types.OID) (types.Kind, error) {
	if IsBuiltin(t.OID) || t.Length != types.VarlenaLength {
		return types.Opaque, nil
	}
	code, err := lookup(d, pgProc, input, codeOf)
	if kind, known := extensionKinds[code]; known || err != nil {
		return kind, err
	}
	// citext borrows the input function of text, so it is known by the function that compares it.
	kind, order := types.Opaque, extensionOrders[types.CIText]
	if code == (nativeCode{serverLibrary, "textin"}) {
		err = d.eachNamed(pgProc, "proname", order.symbol, func(r *row) error {
			code, err := codeOf(r)
			if args := r.Vector("proargtypes", 4); code == order && len(args) > 0 && types.OID(args[0]) == t.OID {
				kind = types.CIText
			}
			return err
		})
	}
	return kind, err
}

// ordersAsComparer reports whether an index under a B-tree or minmax operator class has its values of type t in
// the order of t.Comparer, as far as that does not depend on the index column's own collation.
func (d *Database) ordersAsComparer(class *OperatorClass, t *types.Type) bool {
	usual := class.Name != "record_image_ops"
	if !IsBuiltin(class.OID) {
		usual, _ = d.hasExtensionOrder(class)
	}
	return usual && hasSureOrder(t)
}

// hasSureOrder reports whether this host has the cluster's own versions of the collations inside a type's values.
func hasSureOrder(t *types.Type) bool {
	isUnsure := func(of *types.Type, c *collation.Collation) bool {
		return of != nil && of.Collation != 0 && !c.Descendable()
	}
	for part := range t.Parts() {
		// The order of jsonb depends on a collation whose version the index does not record.
		if part.Kind == types.JSONB || part.Folding != nil && !part.Folding.Descendable() ||
			part.Bounds != nil && isUnsure(part.Bounds.Subtype, part.Bounds.Order) ||
			slices.ContainsFunc(part.Fields, func(f types.Field) bool { return isUnsure(f.Type, f.Order) }) {
			return false
		}
	}
	return true
}

// hasUsualOrder reports whether a B-tree operator class gives the order of t.Comparer.
func (d *Database) hasUsualOrder(oid types.OID, t *types.Type) (bool, error) {
	if IsBuiltin(oid) {
		return lookup(d, pgOpclass, oid, func(r *row) (bool, error) {
			input := types.BuiltinKind(r.oid("opcintype"))
			return r.Bool("opcdefault") && (input == t.Kind || input == types.Unsupported || input == types.AnyArray), nil
		})
	}
	class, err := d.operatorClass(oid)
	if err != nil {
		return false, err
	}
	return d.hasExtensionOrder(class)
}

// hasExtensionOrder reports whether an extension's B-tree operator class gives the order of its Input's Comparer.
func (d *Database) hasExtensionOrder(class *OperatorClass) (bool, error) {
	const btreeCompare = 1
	order, known := extensionOrders[class.Input.Kind]
	if !known {
		return false, nil
	}
	code, err := d.supportFunction(class, btreeCompare)
	return code == order, err
}

// borrowedCode has, for the server's own code under a name that is not built in, a built-in function that does the same.
// The ranges' constructors serve any range type.
var borrowedCode = map[string]string{
	"range_constructor2": "int4range(int4,int4)", "range_constructor3": "int4range(int4,int4,text)",
	"multirange_constructor0": "int4multirange()", "multirange_constructor1": "int4multirange(int4range)",
	"multirange_constructor2": "int4multirange(_int4range)",
}

// borrowedByCIText is the same for the functions of citext.
var borrowedByCIText = map[string]string{
	"texticlike": "texticlike(text,text)", "texticnlike": "texticnlike(text,text)",
	"texticregexeq": "texticregexeq(text,text)", "texticregexne": "texticregexne(text,text)",
	"rtrim1": "text(bpchar)", "booltext": "text(bool)", "network_show": "text(inet)",
}

// adopt gives a Signature to a function that came with a type, and that has no code of its own.
func (d *Database) adopt(r *row, f *Function) error {
	isCIText := func(t *types.Type) bool { return t.Kind == types.CIText }
	ofCIText := isCIText(f.Result) || slices.ContainsFunc(f.Args, isCIText)
	if f.Own || !ofCIText && f.Result.Bounds == nil {
		return nil
	}
	if f.IsAggregate {
		return d.adoptExtreme(f)
	}
	borrowed := borrowedCode
	if ofCIText {
		borrowed = borrowedByCIText
	}
	code, err := codeOf(r)
	signature := borrowed[code.symbol]
	// The types must be those that the code expects, whoever declared it.
	if code.library == serverLibrary && signature != "" && fitsBorrowed(f, signature) {
		f.Signature, f.Own = signature, true
	}
	return err
}

func fitsBorrowed(f *Function, signature string) bool {
	_, list, _ := strings.Cut(strings.TrimSuffix(signature, ")"), "(")
	return slices.EqualFunc(f.Args, strings.FieldsFunc(list, func(c rune) bool { return c == ',' }), func(t *types.Type, name string) bool {
		switch bounds := f.Result.Bounds; name {
		case "int4":
			return t == bounds.Subtype
		case "int4range":
			return t.OID == bounds.RangeOID
		case "_int4range":
			return t.Element != nil && t.Element.OID == bounds.RangeOID
		}
		return t.Name == name || name == "text" && t.Kind == types.CIText
	})
}

// aggregateCatalog is pg_aggregate.
const aggregateCatalog = 2600

// adoptExtreme knows citext's min and max by their transition functions.
func (d *Database) adoptExtreme(f *Function) error {
	return d.eachWith(aggregateCatalog, "aggfnoid", f.OID, func(r *row) error {
		code, err := lookup(d, pgProc, r.oid("aggtransfn"), codeOf)
		name := map[string]string{"citext_smaller": "min", "citext_larger": "max"}[code.symbol]
		if code.library == "citext" && name != "" && r.oid("aggfinalfn") == 0 && r.IsNull("agginitval") {
			f.Signature, f.Own = "citext:"+name+"(citext)", true
		}
		return err
	})
}
