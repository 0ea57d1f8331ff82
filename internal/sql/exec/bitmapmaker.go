package exec

import (
	"cmp"
	"slices"
	"sync/atomic"

	"github.com/pgsift/pgsift/internal/access/brin"
	"github.com/pgsift/pgsift/internal/access/btree"
	"github.com/pgsift/pgsift/internal/access/keyset"
	"github.com/pgsift/pgsift/internal/sql/plan"
	"github.com/pgsift/pgsift/memctx"
	"github.com/pgsift/pgsift/tid"
	"github.com/pgsift/pgsift/tidbitmap"
)

// bitmapMaker makes one participant's bitmap for each relation, reusing the last one's memory.
// The package comment says how several share a relation.
type bitmapMaker struct {
	scan *scan
	mem  *memctx.Context
	// all has every bitmap made so far, and free those that are not in use.
	all, free []*tidbitmap.Bitmap

	// shared is the relation whose private bitmaps others may still be reading, or nil.
	shared *sharedLeaf
	// taken counts the private bitmaps whose partition has been taken.
	taken int
	// partition is the one that result holds, or -1 once there are no more.
	partition int
	result    *tidbitmap.Bitmap
}

func (m *bitmapMaker) get() *tidbitmap.Bitmap {
	if len(m.free) == 0 {
		m.all = append(m.all, tidbitmap.New(m.mem, m.scan.cursor.WorkMem))
		return m.all[len(m.all)-1]
	}
	b := m.free[len(m.free)-1]
	m.free = m.free[:len(m.free)-1]
	b.Reset()
	return b
}

func (m *bitmapMaker) put(b *tidbitmap.Bitmap) { m.free = append(m.free, b) }

// make returns a relation's bitmap, or its first partition. It lives until the next call of make or more.
func (m *bitmapMaker) make(root *plan.Bitmap, shared *sharedLeaf) (*tidbitmap.Bitmap, error) {
	ctx := m.scan.cursor.ctx
	if m.shared != nil {
		if err := m.shared.taken.wait(ctx); err != nil {
			return nil, err
		}
	}
	m.free, m.shared, m.partition = append(m.free[:0], m.all...), shared, m.scan.who.number
	if shared != nil {
		if err := m.searchShares(root, nil); err != nil {
			return nil, err
		}
		shared.built.arrive()
		if err := shared.built.wait(ctx); err != nil {
			return nil, err
		}
	}
	m.result = m.get()
	return m.result, m.fillResult(root)
}

// more returns another partition of a shared relation's bitmap, or nil.
func (m *bitmapMaker) more(root *plan.Bitmap) (*tidbitmap.Bitmap, error) {
	if m.shared == nil || m.partition < 0 {
		return nil, nil
	}
	m.partition = int(m.shared.nextPartition.Add(1)) - 1
	if m.partition >= m.scan.who.team.partitions {
		m.finishTaking()
		return nil, nil
	}
	m.result.Reset()
	return m.result, m.fillResult(root)
}

func (m *bitmapMaker) fillResult(root *plan.Bitmap) error {
	m.taken = 0
	err := m.add(m.result, root)
	// Saying so at once keeps the others from waiting on a reader that is busy with their rows.
	if team := m.scan.who.team; m.shared != nil && team.partitions == team.size {
		m.finishTaking()
	}
	return err
}

func (m *bitmapMaker) finishTaking() {
	m.partition = -1
	m.shared.taken.arrive()
}

// searchShares fills private bitmaps in the order in which add will ask for them: one for each
// operand of an AND, but one for all the searches of an OR, of which there can be thousands.
// union is the private bitmap of the ORs around the node, or nil.
func (m *bitmapMaker) searchShares(node *plan.Bitmap, union *tidbitmap.Bitmap) error {
	who := m.scan.who
	if isIntersection(node) {
		union = nil
	} else if union == nil {
		union = m.get()
		m.shared.private[who.number] = append(m.shared.private[who.number], union)
	}
	if len(node.Children) == 0 {
		return m.search(union, node, keyset.Share{Part: who.number, Parts: who.team.size})
	}
	for _, child := range node.Children {
		if err := m.searchShares(child, union); err != nil {
			return err
		}
	}
	return nil
}

func isIntersection(node *plan.Bitmap) bool { return node.All && len(node.Children) > 0 }

// add unites a node's TIDs with those of a bitmap.
func (m *bitmapMaker) add(into *tidbitmap.Bitmap, node *plan.Bitmap) error {
	if m.shared != nil && !isIntersection(node) {
		if err := m.takePartition(into); err != nil {
			return err
		}
	}
	return m.addRest(into, node)
}

// addRest is add for all that the node's private bitmaps, if it has any, do not hold.
func (m *bitmapMaker) addRest(into *tidbitmap.Bitmap, node *plan.Bitmap) error {
	if len(node.Children) == 0 && m.shared == nil {
		return m.search(into, node, keyset.Share{})
	}
	if node.Index == nil {
		defer m.scan.countersOf(node.Step).addTimeSince(m.scan.cursor.Profile.clock())
	}
	if isIntersection(node) {
		return m.addIntersection(into, node.Children)
	}
	for _, child := range node.Children {
		if err := m.addRest(into, child); err != nil {
			return err
		}
	}
	return nil
}

func (m *bitmapMaker) addIntersection(into *tidbitmap.Bitmap, parts []*plan.Bitmap) error {
	result, other := into, m.get()
	defer m.put(other)
	if !into.IsEmpty() {
		result = m.get()
		defer m.put(result)
	}
	if err := m.add(result, parts[0]); err != nil {
		return err
	}
	for _, part := range parts[1:] {
		// Searches that were shared are numbered, so none of those may be skipped.
		if result.IsEmpty() && m.shared == nil {
			return nil
		}
		other.Reset()
		if err := m.add(other, part); err != nil {
			return err
		}
		if err := result.Intersect(other); err != nil {
			return err
		}
	}
	if result == into {
		return nil
	}
	return into.Union(result)
}

// takePartition adds this participant's part of everyone's next private bitmap.
func (m *bitmapMaker) takePartition(into *tidbitmap.Bitmap) error {
	who := m.scan.who
	for _, private := range m.shared.private {
		if err := into.UnionPartition(private[m.taken], m.partition, who.team.partitions); err != nil {
			return err
		}
	}
	m.taken++
	return nil
}

// search adds what a share of one index has for a node.
func (m *bitmapMaker) search(into *tidbitmap.Bitmap, node *plan.Bitmap, share keyset.Share) (err error) {
	s := m.scan
	counters := s.countersOf(node.Step)
	defer counters.addTimeSince(s.cursor.Profile.clock())
	// The probes of a GIN search are one run together.
	if node.GIN == nil {
		counters.Runs++
	}
	var work btree.Work
	switch {
	case node.BTree != nil && node.BTree.Ordered > 0 && len(node.Keys) > 0 && len(node.Keys[0].Ranges) >= fewestDividedRanges:
		return plan.InIndex(node.Index, m.searchPieces(into, node, max(share.Parts, 1), counters))
	case node.BTree != nil:
		if err = s.btree.Start(node.BTree, btree.Search{Keys: node.Keys, Claims: m.claimsOn(node)}); err == nil {
			err = m.drain(into, &s.btree, counters)
		}
		work = s.btree.Work()
	case node.GIN != nil:
		if err = s.gin.Start(node.GIN, node.Probe, share); err == nil {
			err = m.drain(into, &s.gin, counters)
		}
		work = btree.Work(s.gin.Work())
	case node.BRIN != nil:
		work.Searches, err = 1, m.searchRanges(into, node, share)
	}
	// Every participant walks the same path, so one count stands for all.
	if share.Part == 0 {
		counters.Searches += work.Searches
		counters.IndexPages += work.Pages
	}
	return plan.InIndex(node.Index, err)
}

// fewestDividedRanges is the length of a list of keys from which it is more work to find them than to take their TIDs.
const fewestDividedRanges = 512

// mostPieceRanges keeps a search's own copy of its keys in the processor's cache.
const mostPieceRanges = 2048

// searchPieces searches a B-tree for those pieces of a long list of keys that this participant is the first to claim.
func (m *bitmapMaker) searchPieces(into *tidbitmap.Bitmap, node *plan.Bitmap, participants int, counters *Counters) error {
	scan, all, keys := &m.scan.btree, node.Keys[0], slices.Clone(node.Keys)
	size := min(len(all.Ranges)/(morselsEach*participants)+1, mostPieceRanges)
	claims := cmp.Or(m.claimsOn(node), new(atomic.Int64))
	for {
		first := size * int(claims.Add(1)-1)
		if first >= len(all.Ranges) {
			return nil
		}
		keys[0] = keyset.Set{Ranges: all.Ranges[first:min(first+size, len(all.Ranges))], Null: all.Null && first == 0}
		err := scan.Start(node.BTree, btree.Search{Keys: keys})
		if err == nil {
			err = m.drain(into, scan, counters)
		}
		if err != nil {
			return err
		}
		counters.Searches += scan.Work().Searches
		counters.IndexPages += scan.Work().Pages
	}
}

func (m *bitmapMaker) claimsOn(node *plan.Bitmap) *atomic.Int64 {
	if m.shared == nil {
		return nil
	}
	return m.shared.claims[node]
}

// tidScan is an index scan that has been started.
type tidScan interface {
	Done() bool
	Next() ([]tid.TID, error)
}

func (m *bitmapMaker) drain(into *tidbitmap.Bitmap, scan tidScan, counters *Counters) error {
	for !scan.Done() {
		tids, err := scan.Next()
		if err == nil && len(tids) > 0 {
			err = into.AddBatch(tids, false)
		}
		if err = cmp.Or(err, m.scan.cursor.ctx.Err()); err != nil {
			return err
		}
		counters.Rows += int64(len(tids))
	}
	return nil
}

func (m *bitmapMaker) searchRanges(into *tidbitmap.Bitmap, node *plan.Bitmap, share keyset.Share) error {
	var scan brin.Scan
	err := scan.Start(node.BRIN, node.Keys, m.scan.leaf.Table.Pages.Blocks(), share)
	for err == nil && !scan.Done() {
		var block, end uint32
		for block, end, err = scan.Next(); block < end && err == nil; block++ {
			err = into.AddPage(block)
		}
		err = cmp.Or(err, m.scan.cursor.ctx.Err())
	}
	return err
}
