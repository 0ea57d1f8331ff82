package grouping

import (
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/keyhash"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/memctx"
)

// keyStore holds each group's keys, in a form that suits their types.
type keyStore interface {
	// reserve makes room for this many groups.
	reserve(groups int) error
	// load readies the keys of the first n rows, at least one, for hash and probe.
	load(columns []*batch.Vector, rows batch.Rows) (n int, err error)
	hash(rows batch.Rows, s keyhash.Seed, hashes *rowHashes)
	// probe sets x.groups for rows, adding groups up to x.limit, and appends the
	// other rows to missing, which may be rows' own memory.
	probe(x *index, rows, missing batch.Rows) (batch.Rows, error)
	// read stores the keys of n groups in vectors that have been Reset. Bytes point into the store.
	read(first, n int, out []*batch.Vector)
}

// keyColumn is a key's equality.
type keyColumn struct {
	kind types.Kind
	// keyer is nil if the value is its own key, but for any padding.
	keyer     types.Keyer
	room      types.KeyRoom
	dependent bool
}

func (c *Config) keyColumns() ([]keyColumn, error) {
	columns := make([]keyColumn, len(c.Keys))
	for i, t := range c.Columns[:len(c.Keys)] {
		keyer, err := t.Keyer(c.Keys[i])
		if err != nil {
			return nil, err
		}
		columns[i].kind, columns[i].room = t.Kind, t.KeyRoom(c.Keys[i])
		if columns[i].dependent = c.Dependent != nil && c.Dependent[i]; !columns[i].dependent && !t.IsOwnKey(c.Keys[i]) && !t.IsBytewise(c.Keys[i]) {
			columns[i].keyer = keyer
		}
	}
	return columns, nil
}

func (c keyColumn) isWord() bool { return c.keyer == nil && c.kind.InWord() }

// newKeyStore returns the fastest store for the columns. What grows lives in mem, and the rest in scratch.
func newKeyStore(mem, scratch *memctx.Context, columns []keyColumn, workMem int64) (keyStore, error) {
	if len(columns) > 1 || !columns[0].isWord() {
		return newTupleKeys(mem, scratch, columns)
	}
	present, err := memctx.Make[uint16](scratch, batch.Capacity)
	direct := directIndex{most: int(min(workMem/directShare/4, maxCapacity))}
	return &wordKeys{mem: mem, nullGroup: noGroup, present: present, direct: direct}, err
}
