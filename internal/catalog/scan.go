package catalog

import (
	"hash/maphash"
	"math/bits"

	"github.com/pgsift/pgsift/internal/access/heap"
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/heappage"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/tid"
)

// scan visits every live row. A row is valid only during its visit.
func (t *catalogTable) scan(visit func(*row) error) error {
	if lender := t.lender(); lender != nil {
		return t.scanWith(lender, visit)
	}
	return t.scanOwn(visit)
}

func (t *catalogTable) scanOwn(visit func(*row) error) error {
	reader, tuples, r, reading := new(heap.Reader), new(heap.Tuples), &row{table: t}, t.relation.db.reading()
	reader.Open(t.cluster.Log)
	reader.Configure(reading)
	reader.Use(t.pages)
	for block, end := uint32(0), t.pages.Blocks(); block < end; {
		var err error
		tuples.Count = 0
		if block, err = reader.ReadBlocks(tuples, block, end); err != nil {
			return err
		}
		for i := range tuples.Count {
			tuple := tuples.At(i)
			if err := r.visit(entry{tuple, tuples.TIDs[i]}, visit); err != nil {
				if !reading.Salvage || r.Err() == nil {
					return err
				}
				reading.Losses.Skip("a row of "+t.pages.Owner(), err)
			}
		}
	}
	return nil
}

// grouping names a catalog and one of its columns.
type grouping struct {
	catalog types.OID
	column  string
}

// grouped is a hash table of a catalog's rows by one column, made in one scan.
// It holds no pointers, so that a catalog of a million rows costs the collector nothing.
type grouped struct {
	table   *catalogTable
	members []member
	// lent has the positions of the members that are rows of the table's lender.
	lent map[int32]bool
	// buckets has the position, from 1, of the first member of each chain. Its length is a power of two.
	buckets []int32
}

// member is a row whose column has an OID, or a name with that hash.
type member struct {
	at  tid.TID
	key uint32
	// next is the position, from 1, of the bucket's next row in heap order, or 0.
	next int32
}

func (g *grouped) bucket(key uint32) *int32 {
	const golden = 0x9E3779B1
	return &g.buckets[uint64(key*golden)*uint64(len(g.buckets))>>32]
}

func (d *Database) group(by grouping, key func(*row) uint32) (*grouped, error) {
	return d.groups.get(by, func() (*grouped, error) {
		table, err := d.catalog(by.catalog)
		if err != nil {
			return nil, err
		}
		const rowsPerPage, maxReserved = 64, 1 << 20
		g := &grouped{table: table, lent: map[int32]bool{}, members: make([]member, 0, min(int(table.pages.Blocks())*rowsPerPage, maxReserved))}
		err = table.scan(func(r *row) error {
			if k := key(r); r.Err() == nil {
				g.members = append(g.members, member{at: r.at, key: k})
				if r.table != table {
					g.lent[int32(len(g.members))] = true
				}
			}
			return nil
		})
		g.buckets = make([]int32, 1<<bits.Len(uint(len(g.members)/2)))
		for i := len(g.members); i > 0; i-- {
			first := g.bucket(g.members[i-1].key)
			g.members[i-1].next, *first = *first, int32(i)
		}
		return g, err
	})
}

func (g *grouped) each(key uint32, visit func(*row) error) error {
	r := &row{table: g.table}
	for i := *g.bucket(key); i != 0; i = g.members[i-1].next {
		m := g.members[i-1]
		if m.key != key {
			continue
		}
		r.table = g.table
		if g.lent[i] {
			r.table = g.table.lender()
		}
		p, err := r.table.pages.Page(m.at.Block())
		if sqlstate.Is(err, sqlstate.DataCorrupted) {
			// Only salvage makes a member of a row on such a page.
			p, _ = r.table.pages.PageInDoubt(m.at.Block())
		} else if err != nil {
			return err
		}
		if err := r.visit(entry{p.Item(p.Line(int(m.at.Offset())), heappage.MinTupleSize), m.at}, visit); err != nil {
			return err
		}
	}
	return nil
}

// eachWith visits the rows of a catalog that have an OID in a column.
func (d *Database) eachWith(catalog types.OID, column string, key types.OID, visit func(*row) error) error {
	g, err := d.group(grouping{catalog, column}, func(r *row) uint32 { return r.Uint32(column) })
	if err != nil {
		return err
	}
	return g.each(uint32(key), visit)
}

var nameSeed = maphash.MakeSeed()

func hashName(name string) uint32 { return uint32(maphash.String(nameSeed, name)) }

// eachNamed visits the rows of a catalog that have a name in a column.
func (d *Database) eachNamed(catalog types.OID, column, name string, visit func(*row) error) error {
	g, err := d.group(grouping{catalog, column}, func(r *row) uint32 { return hashName(r.Name(column)) })
	if err != nil {
		return err
	}
	return g.each(hashName(name), func(r *row) error {
		if r.Name(column) != name {
			return nil
		}
		return visit(r)
	})
}
