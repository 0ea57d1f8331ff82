package builtin

import (
	"math"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/numeric"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/memctx"
)

// addOtherTypes adds the operators and functions of the less common types.
func (r *registry) addOtherTypes() {
	for prefix, name := range map[string]string{"cash_": "money", "pg_lsn_": "pg_lsn", "xid8": "xid8"} {
		r.addSixComparisons(prefix, "("+name+","+name+")", wordComparison)
		r.addAggregate("min("+name+")", foldMin.aggregate())
		r.addAggregate("max("+name+")", foldMax.aggregate())
	}
	for prefix, name := range map[string]string{
		"record_": "record", "range_": "anyrange", "multirange_": "anymultirange", "timetz_": "timetz", "bit": "bit", "varbit": "varbit",
		"network_": "inet", "macaddr_": "macaddr", "macaddr8_": "macaddr8", "tsvector_": "tsvector", "tsquery_": "tsquery",
		"citext:citext_": "citext", "hstore:hstore_": "hstore", "ltree:ltree_": "ltree", "vector:vector_": "vector", "vector:halfvec_": "halfvec",
	} {
		r.addSixComparisons(prefix, "("+name+","+name+")", argumentComparison)
	}
	for library, names := range map[string][]string{"": {"record", "timetz", "inet"}, "citext:": {"citext"}} {
		for _, name := range names {
			r.addAggregate(library+"min("+name+")", bytesExtreme(Less|Equal))
			r.addAggregate(library+"max("+name+")", bytesExtreme(Greater|Equal))
		}
	}

	distance := build2(func(dst []byte, a, b int64) ([]byte, error) {
		return numeric.Int(a).Sub(numeric.Int(b)).AppendStored(dst)
	})
	r.add("pg_lsn_mi(pg_lsn,pg_lsn)", distance)
	r.add("pg_wal_lsn_diff(pg_lsn,pg_lsn)", distance)
	r.add("pg_lsn(numeric)", fn1(func(stored []byte) (int64, error) { return movedLSN(math.MinInt64, numeric.Load(stored)) }))
	r.add("pg_lsn_pli(pg_lsn,numeric)", fn2(func(lsn int64, bytes []byte) (int64, error) { return movedLSN(lsn, numeric.Load(bytes)) }))
	r.add("pg_lsn_mii(pg_lsn,numeric)", fn2(func(lsn int64, bytes []byte) (int64, error) { return movedLSN(lsn, numeric.Load(bytes).Neg()) }))
	r.add("xid(xid8)", total1(func(id int64) int64 { return int64(uint32(id)) }))

	r.addEmbeddings()
	r.addFullText()
	r.addRanges()
	r.addNetworks()
	r.addBitStrings()
	r.addMoney()
	r.addTimesWithZone()
	r.addGeometry()
	r.addGrants()
	r.addHStore()
	r.addLTree()
}

// movedLSN works on words, in which the lowest position is the lowest int64.
func movedLSN(lsn int64, bytes numeric.Number) (int64, error) {
	if !bytes.IsFinite() {
		return 0, sqlstate.Errorf(sqlstate.FeatureNotSupported, "cannot convert NaN or an infinity to pg_lsn")
	}
	origin := numeric.Int(math.MinInt64)
	position := numeric.Int(lsn).Sub(origin).Add(bytes).Round(0)
	moved, fits := position.Add(origin).Int64()
	if !fits {
		return 0, sqlstate.Errorf(sqlstate.InvalidParameterValue, "pg_lsn out of range")
	}
	return moved, nil
}

func counted(count func(stored []byte) int) Function {
	return total1(func(stored []byte) int64 { return int64(count(stored)) })
}

// textList makes a text[] of a value's parts, of which nil is NULL.
func textList(count func(stored []byte) int, at func(stored []byte, i int) []byte) Function {
	return withSite(func(site *Site) (Function, error) {
		var parts []types.Element
		return build1(func(dst, stored []byte) ([]byte, error) {
			parts = parts[:0]
			for i := range count(stored) {
				parts = append(parts, nullableText(at(stored, i)))
			}
			return appendList(site.Result, dst, parts, site.Style.Pool)
		}), nil
	})
}

func nullableText(text []byte) types.Element {
	return types.Element{Datum: types.Datum{Bytes: text}, Null: text == nil}
}

// partLister appends the columns of each row that one value expands to.
type partLister func(site *Site, cells []types.Element, stored []byte) ([]types.Element, error)

// partGenerator gives the parts of a value as rows.
type partGenerator struct {
	site        *Site
	list        partLister
	cells, left []types.Element
}

func partRows(list partLister) SetFunction {
	return SetFunction{Prepare: func(site *Site) (Generator, error) { return &partGenerator{site: site, list: list}, nil }}
}

func (g *partGenerator) Start(args []types.Element) (err error) {
	g.cells, err = g.list(g.site, g.cells[:0], args[0].Bytes)
	g.left = g.cells
	return err
}

func (g *partGenerator) Next(out []*batch.Vector, first, limit int, mem *memctx.Context) (n int, err error) {
	for ; n < limit && len(g.left) > 0; n, g.left = n+1, g.left[len(out):] {
		for i, cell := range g.left[:len(out)] {
			if cell.Bytes, err = mem.Clone(cell.Bytes); err != nil {
				return 0, err
			}
			out[i].Store(uint16(first+n), cell)
		}
	}
	return n, nil
}
