package window

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/pgsift/pgsift/internal/sql/rowstore"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/memctx"
)

// edge says how a row differs from the one before it.
type edge uint8

const (
	samePeers edge = iota
	newPeers
	newPartition
)

// buffer holds the rows from first to end, which are numbered from 0 through the whole input.
type buffer struct {
	mem        *memctx.Context
	array      *rowstore.Array
	keys       []key
	edges      []edge
	first, end int
	// lastPeers and lastPartition are where the latest of each began.
	lastPeers, lastPartition int
	// fileSize is nil until mem is a file.
	fileSize func() int64
}

// key is a column, a change in which makes an edge.
type key struct {
	column int
	edge   edge
	inWord bool
	// compare is nil if only identical values are equal.
	compare types.Comparer
}

func newBuffer(mem *memctx.Context, config *Config) (b *buffer, err error) {
	b = &buffer{mem: mem.NewChild("window partition", memctx.General)}
	for i, sorted := range slices.Concat(config.Partition, config.Order) {
		t := config.Columns[sorted.Column]
		k := key{column: sorted.Column, edge: newPeers, inWord: t.Kind.InWord()}
		if i < len(config.Partition) {
			k.edge = newPartition
		}
		if !t.IsOwnKey(sorted.Collation) {
			if k.compare, err = t.Comparer(sorted.Collation); err != nil {
				return nil, err
			}
		}
		b.keys = append(b.keys, k)
	}
	b.array, err = rowstore.NewArray(b.mem, config.Columns)
	return b, err
}

// moveToFile puts the rows in a temporary file, which lives until owner is reset.
func (b *buffer) moveToFile(owner *memctx.Context, config *Config) error {
	mem, size := config.Temp.NewContext(owner)
	array, err := rowstore.NewArray(mem, config.Columns)
	if err != nil {
		return err
	}
	edges, err := memctx.Make[edge](mem, len(b.edges))
	if err := cmp.Or(err, array.AppendArray(b.array)); err != nil {
		return err
	}
	copy(edges, b.edges)
	b.mem.Delete()
	b.mem, b.array, b.edges, b.fileSize = mem, array, edges, size
	return nil
}

// number returns the array's number for a row.
func (b *buffer) number(row int) uint32 { return uint32(row - b.first + 1) }

func (b *buffer) element(column, row int) types.Element {
	return b.array.Element(column, b.number(row))
}

func (b *buffer) edge(row int) edge { return b.edges[row-b.first] }

// nextEdge returns the first row, from one on, that has at least a given edge, or else the end.
func (b *buffer) nextEdge(row int, least edge) int {
	for row < b.end && b.edge(row) < least {
		row++
	}
	return row
}

func (b *buffer) add(columns []*batch.Vector, rows batch.Rows) (err error) {
	if err := b.array.Append(columns, rows); err != nil {
		return err
	}
	if b.edges, err = memctx.Extend(b.mem, b.edges, b.array.Len()); err != nil {
		return err
	}
	start := b.end
	b.end += len(rows)
	edges := b.edges[start-b.first:]
	if start == 0 {
		edges[0] = newPartition
	}
	for i := range b.keys {
		b.markEdges(&b.keys[i], b.number(start), edges)
	}
	for i, e := range edges {
		if e >= newPeers {
			b.lastPeers = start + i
		}
		if e == newPartition {
			b.lastPartition = start + i
		}
	}
	return nil
}

// markEdges takes the partition's keys before the others, so it can pass over rows that have an edge.
func (b *buffer) markEdges(k *key, first uint32, edges []edge) {
	array, words := b.array, b.array.Words(k.column)
	if k.inWord && k.compare == nil && len(array.Nulls(k.column)) == 0 {
		for i := range edges {
			row := int(first) + i
			edges[i] = max(edges[i], k.edge*edge(batch.Bit(words[row] != words[row-1])))
		}
		return
	}
	for i, e := range edges {
		if e != samePeers {
			continue
		}
		row := first + uint32(i)
		var same bool
		switch null, previousNull := array.IsNull(k.column, row), array.IsNull(k.column, row-1); {
		case null || previousNull:
			same = null == previousNull
		case k.compare != nil:
			same = k.compare(array.Element(k.column, row).Datum, array.Element(k.column, row-1).Datum) == 0
		case k.inWord:
			same = words[row] == words[row-1]
		default:
			same = bytes.Equal(array.Value(k.column, row), array.Value(k.column, row-1))
		}
		if !same {
			edges[i] = k.edge
		}
	}
}

// release lets go of the rows before one. It waits until they are most of the buffer, since the rest must move.
func (b *buffer) release(row int) {
	// The last row stays, to be compared with the next.
	if n := min(row, b.end-1) - b.first; n > 0 && 2*n >= len(b.edges) {
		b.array.DropFirst(n)
		b.edges, b.first = append(b.edges[:0], b.edges[n:]...), b.first+n
	}
}
