package main

import (
	"slices"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/pgsift/pgsift/memctx"
	"github.com/pgsift/pgsift/tid"
	"github.com/pgsift/pgsift/tidstore"
)

// storeSet has a fresh pool, so that it pays for its page faults as the others do.
type storeSet struct {
	store *tidstore.Store
	found [batchSize]bool
}

func (s *storeSet) load(in *input) {
	builder := tidstore.NewBuilder(memctx.NewPool().NewContext("bench", memctx.Bump))
	// Plain loops, as in time_store: in.each would be a third of the cost.
	var err error
	if offsets := in.offsets; in.counts == nil {
		for block, blocks := uint32(0), in.blocks; block < blocks && err == nil; block++ {
			err = builder.Set(block, offsets)
		}
	} else {
		for block, count := range in.counts {
			if count > 0 && err == nil {
				err, offsets = builder.Set(uint32(block), offsets[:count]), offsets[count:]
			}
		}
	}
	check(err)
	s.store, err = builder.Finish()
	check(err)
}

func (s *storeSet) bytes() int64 { return s.store.Bytes() }

func (s *storeSet) iterate() (seen int) {
	for batch := range s.store.Batches() {
		seen += len(batch)
	}
	return seen
}

func (s *storeSet) probe(tids []tid.TID) int { return s.store.ContainsEach(tids, s.found[:]) }

// unbatchedStoreSet probes one TID at a time, as the peers must.
type unbatchedStoreSet struct{ storeSet }

func (s *unbatchedStoreSet) probe(tids []tid.TID) int { return countIf(tids, s.store.Contains) }

func countIf(tids []tid.TID, contains func(tid.TID) bool) (hits int) {
	for _, t := range tids {
		if contains(t) {
			hits++
		}
	}
	return hits
}

// roaringSet loads and iterates in batches, which is Roaring at its fastest.
type roaringSet struct{ bitmap roaring64.Bitmap }

func roaringKey(block uint32, offset uint16) uint64 { return uint64(block)<<9 | uint64(offset) }

func (s *roaringSet) load(in *input) {
	var batch []uint64
	for block, offsets := range in.each {
		for _, offset := range offsets {
			batch = append(batch, roaringKey(block, offset))
		}
		if len(batch) >= batchSize {
			s.bitmap.AddMany(batch)
			batch = batch[:0]
		}
	}
	s.bitmap.AddMany(batch)
}

func (s *roaringSet) bytes() int64 { return int64(s.bitmap.GetSizeInBytes()) }

func (s *roaringSet) iterate() (seen int) {
	iterator, batch := s.bitmap.ManyIterator(), make([]uint64, batchSize)
	for n := iterator.NextMany(batch); n > 0; n = iterator.NextMany(batch) {
		seen += n
	}
	return seen
}

func (s *roaringSet) probe(tids []tid.TID) int {
	return countIf(tids, func(t tid.TID) bool { return s.bitmap.Contains(roaringKey(t.Block(), t.Offset())) })
}

// sortedArray is what VACUUM used before PostgreSQL 17, with 8 bytes for a TID and not 6.
type sortedArray struct{ tids []tid.TID }

func (s *sortedArray) load(in *input) {
	size := len(in.offsets)
	if in.counts == nil {
		size *= int(in.blocks)
	}
	tids := make([]tid.TID, 0, size)
	for block, offsets := range in.each {
		for _, offset := range offsets {
			tids = append(tids, tid.New(block, offset))
		}
	}
	s.tids = tids
}

func (s *sortedArray) bytes() int64 { return 8 * int64(len(s.tids)) }

func (s *sortedArray) iterate() (seen int) {
	batch := make([]tid.TID, batchSize)
	for seen < len(s.tids) {
		seen += copy(batch, s.tids[seen:])
	}
	return seen
}

func (s *sortedArray) probe(tids []tid.TID) int {
	return countIf(tids, func(t tid.TID) bool {
		_, found := slices.BinarySearch(s.tids, t)
		return found
	})
}
