package verify

import (
	"fmt"
	"sync/atomic"

	"github.com/pgsift/pgsift/internal/access/btree"
	"github.com/pgsift/pgsift/internal/access/gin"
	"github.com/pgsift/pgsift/internal/access/sweep"
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/format/heappage"
	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/storage/source"
	"github.com/pgsift/pgsift/memctx"
	"github.com/pgsift/pgsift/tid"
)

// index is the check of a B-tree or a GIN index against its table.
type index struct {
	*catalog.Index
	table   *table
	subject Subject
	pages   *source.Relation
	// One of these is nil.
	btree *btree.Index
	gin   *gin.Index

	columns   []keyColumn
	predicate *expr.Expr
	// isBroken says that its own pages have damage, and isUnmatched that the rows that it should have are not known.
	isBroken, isUnmatched atomic.Bool

	round *round
	// sums has, for each chunk of the round, the hashes of the table's rows less those of the index's entries.
	sums []uint64
	// unseen is nil, or has a bit for each row of the round that no entry of a column with unknown keys has led to yet.
	unseen []uint64
}

const wordsPerBlock = heappage.MaxLines/64 + 1

func (t *table) openIndexes() error {
	all, err := t.Indexes()
	if err != nil {
		return err
	}
	for _, i := range all {
		x := &index{Index: i, table: t, subject: t.subjectOf(i.Relation)}
		isMatched, err := x.open()
		if !t.note(x.subject, readableAllRows, err) && isMatched {
			t.indexes = append(t.indexes, x)
		}
	}
	return nil
}

// open reports whether the index is to be compared with its table. It checks any other as far as it can.
func (x *index) open() (isMatched bool, err error) {
	t := x.table
	at, err := t.account(x.Relation, source.MainFork)
	if err != nil || !x.HasStorage() {
		return false, err
	}
	x.pages, err = t.src.Relation(at)
	method, _ := x.MethodName() // It is only for a message.
	switch {
	case source.IsStale(err):
		t.omit(x.subject, "all of it", fmt.Sprintf("pgsift does not replay the WAL of %s indexes", method))
		return false, nil
	case !x.Valid && (err != nil || t.src.Replayed()):
		t.omit(x.subject, "all of it", "it is invalid, so no query uses it")
		return false, nil
	case err != nil:
		return false, err
	}
	t.count(func(c *Counts) { c.Indexes++ })
	switch {
	case t.Quick && !catalog.IsBuiltin(t.OID):
		return false, nil
	case !x.Valid:
		t.omit(x.subject, "its entries", "it is invalid, so no query uses it")
	case x.Method == catalog.BTreeMethod:
		if x.btree, err = x.BTree(); err != nil {
			return false, err
		}
		return true, x.planKeys()
	case x.Method == catalog.GINMethod:
		if x.gin, err = x.GIN(); err != nil {
			return false, err
		}
		return true, x.planKeys()
	default:
		t.omit(x.subject, "its entries", fmt.Sprintf("only the page headers and checksums of %s indexes are checked", method))
	}
	return false, t.sweepPages(x.pages, x.fault)
}

func (x *index) fault(block uint32, err error) {
	x.isBroken.Store(true)
	x.table.noteAt(x.subject, block, readableAllRows, err)
}

// giveUp lists the index's rows as unchecked, the first time.
func (x *index) giveUp(err error) {
	if !x.isUnmatched.Swap(true) {
		x.table.omit(x.subject, "whether it has the table's rows", "pgsift cannot compute its keys: "+messageOf(err))
	}
}

func (x *index) startRound(r *round) (err error) {
	x.round, x.unseen = r, nil
	blocks := int(r.end - r.first)
	if x.sums, err = memctx.Extend(x.table.mem, []uint64(nil), blocks/sweep.ChunkBlocks+1); err != nil {
		return err
	}
	for _, c := range x.columns {
		if x.gin != nil && c.isUnknown && x.unseen == nil {
			x.unseen, err = memctx.Extend(x.table.mem, []uint64(nil), blocks*wordsPerBlock)
		}
	}
	return err
}

func (x *index) chunkOf(block uint32) int { return int((block - x.round.first) / sweep.ChunkBlocks) }

func (x *index) unseenBit(row tid.TID) (word *uint64, bit uint64) {
	return &x.unseen[int(row.Block()-x.round.first)*wordsPerBlock+int(row.Offset())/64], 1 << (row.Offset() % 64)
}

// pairHash is what an entry adds to a sum.
func (x *index) pairHash(key uint64, row tid.TID) uint64 {
	return x.table.seed.Word(int64(key + uint64(row)))
}

// entryVisitor takes the rows that are filed under one key, in a block of the index. A key of 0 is an unknown one.
type entryVisitor func(block uint32, key uint64, rows []tid.TID)

// eachEntry checks the index's own structure, and visits all its entries on several goroutines.
func (x *index) eachEntry(isFirst bool, newVisitor func() entryVisitor) error {
	if x.gin != nil {
		return x.eachGINEntry(isFirst, newVisitor)
	}
	return x.eachBTreeEntry(isFirst, newVisitor)
}

func (x *index) checkRound() error {
	if x.isBroken.Load() {
		return nil
	}
	// An entry that leads nowhere says little of an index whose own pages are damaged.
	var stray atomic.Pointer[strayEntry]
	err := x.eachEntry(x.round.first == 0, func() entryVisitor { return (&subtracter{index: x, stray: &stray}).visit })
	if err != nil || x.isBroken.Load() {
		return err
	}
	if s := stray.Load(); s != nil {
		x.table.noteAt(x.subject, s.block, readableDuplicate, x.pages.Damage(s.block, sqlstate.Corrupt("an entry leads to %s, where no row starts", s.row)))
	}
	if x.isUnmatched.Load() {
		return nil
	}
	x.findUnseen()
	return x.explainSums()
}

type strayEntry struct {
	block uint32
	row   tid.TID
}

// subtracter takes one worker's entries off the sums.
type subtracter struct {
	*index
	// stray is the first entry that leads to no row, live or dead.
	stray *atomic.Pointer[strayEntry]
}

func (s *subtracter) visit(block uint32, key uint64, rows []tid.TID) {
	r, blocks := s.round, s.table.heap.Pages.Blocks()
	chunk, sum := 0, uint64(0)
	for _, row := range rows {
		switch {
		case !r.covers(row.Block()) && row.Block() < blocks:
		case !r.live.Contains(row):
			if !r.others.Contains(row) {
				s.noteStray(block, row)
			}
		case key == 0:
			word, bit := s.unseenBit(row)
			if atomic.LoadUint64(word)&bit != 0 {
				atomic.AndUint64(word, ^bit)
			}
		default:
			if at := s.chunkOf(row.Block()); at != chunk {
				s.flush(chunk, sum)
				chunk, sum = at, 0
			}
			sum += s.pairHash(key, row)
		}
	}
	s.flush(chunk, sum)
}

func (s *subtracter) flush(chunk int, sum uint64) {
	if sum != 0 {
		atomic.AddUint64(&s.sums[chunk], -sum)
	}
}

func (s *subtracter) noteStray(block uint32, row tid.TID) {
	for {
		known := s.stray.Load()
		if known != nil && known.block <= block || s.stray.CompareAndSwap(known, &strayEntry{block, row}) {
			return
		}
	}
}
