package verify

import (
	"fmt"
	"math/bits"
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

// pairHash is what an entry adds to a sum. The halves of the product make that depend on which key goes with which row.
func pairHash(key uint64, row tid.TID) uint64 {
	high, low := bits.Mul64(key^0xA0761D6478BD642F, uint64(row)^0xE7037ED1A0B428DB)
	return high ^ low
}

// entryVisitor takes the rows that are filed under one key, in a block of the index. A key of 0 is an unknown one.
type entryVisitor func(block uint32, key uint64, rows []tid.TID)

// eachEntry checks the index's own structure, and visits all its entries on several goroutines.
func (x *index) eachEntry(isFirst bool, newVisitor func() (entryVisitor, error)) error {
	if x.gin != nil {
		return x.eachGINEntry(isFirst, newVisitor)
	}
	return x.eachBTreeEntry(isFirst, newVisitor)
}

func (x *index) checkRound() error {
	if x.isBroken.Load() {
		return nil
	}
	var subtracters []*subtracter
	err := x.eachEntry(x.round.first == 0, func() (entryVisitor, error) {
		s, err := x.newSubtracter()
		x.table.memMu.Lock()
		defer x.table.memMu.Unlock()
		subtracters = append(subtracters, s)
		return s.visit, err
	})
	// What an index has says little if its own pages are damaged.
	if err != nil || x.isBroken.Load() {
		return err
	}
	var stray *pair
	for _, s := range subtracters {
		s.finish()
		if s.stray != nil && (stray == nil || s.stray.block < stray.block) {
			stray = s.stray
		}
	}
	if stray != nil {
		cause := sqlstate.Corrupt("an entry leads to %s, where no row starts", stray.row)
		x.table.noteAt(x.subject, stray.block, readableDuplicate, x.pages.Damage(stray.block, cause))
	}
	if x.isUnmatched.Load() {
		return nil
	}
	x.findUnseen()
	return x.explainSums()
}
