package walindex

import (
	"math"

	"github.com/pgsift/pgsift/internal/format/heappage"
	"github.com/pgsift/pgsift/internal/format/slru"
	"github.com/pgsift/pgsift/internal/format/walrecord"
	"github.com/pgsift/pgsift/internal/storage/redo"
	"github.com/pgsift/pgsift/internal/storage/wal"
)

const (
	// markStep is about how much WAL must be read to find a record by its position or its xid.
	markStep    = 32 << 10
	recentForks = 64
)

// builder makes one part after another, and keeps its buffers.
type builder struct {
	header
	sections [sectionCount][]byte
	// markedXIDs are those since the last mark, and nextMark is the offset from which another is due.
	markedXIDs xidRange
	nextMark   uint32

	forks  map[forkID]*notes
	recent [recentForks]*notes
	// spare has the notes of earlier parts.
	spare []*notes
	// wide has each word of a wide fork, above its value.
	wide []uint64
	// outcomes has the groups before the current one.
	outcomes   map[uint32]uint64
	current    Outcomes
	anyUnknown bool

	scratch []uint64
	encoded []byte
}

// notes are one fork's changes in the WAL's order. Each has the block above the word, or above the place in wide.
type notes struct {
	id       forkID
	changes  []uint64
	kinds    kindSet
	addsRows bool
}

func newBuilder() *builder {
	return &builder{forks: map[forkID]*notes{}, outcomes: map[uint32]uint64{}}
}

func (b *builder) reset() {
	b.header, b.markedXIDs, b.nextMark, b.anyUnknown = header{LatestEnd: math.MinInt64}, xidRange{}, 0, false
	for i := range b.sections {
		b.sections[i] = b.sections[i][:0]
	}
	// Any fork may get any of the notes, so all of them would grow as large as the largest.
	b.spare = b.spare[:0]
	for _, n := range b.forks {
		if len(b.spare) < recentForks && cap(n.changes) <= 8*len(n.changes) {
			b.spare = append(b.spare, n)
		}
	}
	clear(b.forks)
	clear(b.recent[:])
	clear(b.outcomes)
	b.wide, b.current = b.wide[:0], Outcomes{}
}

// read takes in records as far as the end of the first one's stride. Those before an error count.
func (b *builder) read(reader *wal.Reader, log *wal.Log, stride walrecord.LSN) error {
	b.reset()
	for b.First == 0 || b.To < b.Base+stride {
		r, err := reader.Next()
		if r == nil {
			return err
		}
		if b.First == 0 {
			b.Base, b.Link = r.Start&^(stride-1), reader.Link()
		} else if r.Start >= b.Base+stride {
			return nil // The one before was abandoned after a crash.
		}
		if err := b.add(r, reader); err != nil {
			return log.Damage(r.Start, err)
		}
		if b.First == 0 {
			b.First = r.Start
		}
		b.Last, b.To = r.Start, r.End
	}
	return nil
}

// add notes nothing of a record that it cannot decode.
func (b *builder) add(r *walrecord.Record, reader *wal.Reader) (err error) {
	offset := uint32(r.Start - b.Base)
	if offset >= b.nextMark {
		b.closeMark()
		b.sections[marksSection] = le.AppendUint32(b.sections[marksSection], offset)
		b.nextMark = offset + markStep
	}
	switch redo.Replays(r) {
	case redo.Rebuilds:
		b.addPages(r, offset)
	case redo.Spoils:
		for i := range r.Blocks {
			b.note(b.fork(r.Blocks[i].File, r.Blocks[i].Fork), r.Blocks[i].Number, offset, spoils, 0)
		}
	case redo.NoPages:
		err = b.addOther(r, offset, reader.Bytes())
	case redo.Unknown:
		// A replay stops at the first.
		if !b.anyUnknown {
			b.addEvent(r, offset, reader.Bytes())
		}
		b.anyUnknown = true
	}
	if err == nil {
		b.markedXIDs.add(r.XID)
	}
	return err
}

func (b *builder) closeMark() {
	if b.nextMark == 0 {
		return
	}
	b.sections[marksSection] = appendWords(b.sections[marksSection], b.markedXIDs.Lowest, b.markedXIDs.Highest)
	b.XIDs.add(b.markedXIDs.Lowest)
	b.XIDs.add(b.markedXIDs.Highest)
	b.markedXIDs = xidRange{}
}

func appendWords(data []byte, words ...uint32) []byte {
	for _, word := range words {
		data = le.AppendUint32(data, word)
	}
	return data
}

func (b *builder) fork(file walrecord.File, fork walrecord.Fork) *notes {
	id := forkID{file, fork}
	slot := &b.recent[(file.Number+uint32(fork)*recentForks/4)%recentForks]
	if *slot == nil || (*slot).id != id {
		*slot = b.findFork(id)
	}
	return *slot
}

func (b *builder) findFork(id forkID) *notes {
	n := b.forks[id]
	if n != nil {
		return n
	}
	n = &notes{id: id}
	if last := len(b.spare) - 1; last >= 0 {
		n.changes, b.spare = b.spare[last].changes[:0], b.spare[:last]
	}
	b.forks[id] = n
	return n
}

func (b *builder) note(n *notes, block, offset uint32, kind changeKind, value uint32) {
	word := offset<<kindBits | uint32(kind)
	if n.id.isWide() {
		b.wide = append(b.wide, uint64(word)<<32|uint64(value))
		word = uint32(len(b.wide) - 1)
	}
	n.changes = append(n.changes, uint64(block)<<32|uint64(word))
	n.kinds |= 1 << kind
}

func (b *builder) addPages(r *walrecord.Record, offset uint32) {
	redo.ClearedMapBits(r, func(file walrecord.File, heapBlock uint32, bits byte) {
		value := heapBlock%heappage.BlocksPerMapPage<<mapBitCount | uint32(bits)
		b.note(b.fork(file, walrecord.VisibilityFork), heapBlock/heappage.BlocksPerMapPage, offset, clearsBits, value)
	})
	if freed := redo.FreesSpace(r); freed != nil {
		b.note(b.fork(freed.File, walrecord.FreeSpaceFork), heappage.FreeSpaceLeaf(freed.Number), offset, extends, 0)
	}
	for i := range r.Blocks {
		block, kind := &r.Blocks[i], modifies
		switch {
		case !block.Replaces():
		case !block.WillInit && marksNewPages(r):
			kind = replacesOld
		default:
			kind = replaces
		}
		n := b.fork(block.File, block.Fork)
		n.addsRows = n.addsRows || redo.AddsRows(r)
		b.note(n, block.Number, offset, kind, 0)
	}
}

// marksNewPages reports whether a record says so if it is the first to write a page.
func marksNewPages(r *walrecord.Record) bool {
	return r.Manager == walrecord.HeapManager || r.Manager == walrecord.Heap2Manager || r.Kind == walrecord.HintImage
}

func (b *builder) addOther(r *walrecord.Record, offset uint32, whole []byte) error {
	switch r.Kind {
	case walrecord.Commit, walrecord.Abort, walrecord.CommitPrepared, walrecord.AbortPrepared:
		return b.addEnd(r, offset)
	case walrecord.FileCreate:
		file, fork, err := r.FileCreation()
		if err == nil {
			b.note(b.fork(file, lifeFork), uint32(fork), offset, creates, 0)
		}
		return err
	case walrecord.FileTruncate:
		truncation, err := r.FileTruncation()
		if err == nil {
			b.addTruncation(truncation, offset)
		}
		return err
	case walrecord.DatabaseCopy, walrecord.DatabaseDrop:
		if _, err := folderEventsOf(r); err != nil {
			return err
		}
		b.ChangesFolders = true
		b.addEvent(r, offset, whole)
	case walrecord.ShutdownCheckpoint, walrecord.OnlineCheckpoint, walrecord.BackupEnd, walrecord.ParameterChange, walrecord.RestorePoint,
		walrecord.RunningTransactions, walrecord.Prepare, walrecord.CLogZero, walrecord.DatabaseCreate, walrecord.TablespaceCreate,
		walrecord.MultiXactZeroOffsets, walrecord.MultiXactZeroMembers, walrecord.MultiXactCreate, walrecord.RelationMapUpdate:
		b.addEvent(r, offset, whole)
	}
	return nil
}

func (b *builder) addEvent(r *walrecord.Record, offset uint32, whole []byte) {
	b.sections[eventsSection] = append(appendWords(b.sections[eventsSection], offset, uint32(r.End-r.Start)), whole...)
}

func (b *builder) addTruncation(t walrecord.FileTruncation, offset uint32) {
	cut := func(fork walrecord.Fork, blocks uint32) {
		b.note(b.fork(t.File, lifeFork), uint32(fork), offset, truncates, blocks)
	}
	if t.Main {
		cut(walrecord.MainFork, t.Blocks)
	}
	if t.FreeSpace {
		cut(walrecord.FreeSpaceFork, heappage.FreeSpaceBlocks(t.Blocks))
	}
	switch last := t.Blocks / heappage.BlocksPerMapPage; {
	case !t.Visibility:
	case t.Blocks%heappage.BlocksPerMapPage == 0:
		cut(walrecord.VisibilityFork, last)
	default:
		cut(walrecord.VisibilityFork, last+1)
		b.note(b.fork(t.File, walrecord.VisibilityFork), last, offset, trimsMap, t.Blocks)
	}
}

func (b *builder) addEnd(r *walrecord.Record, offset uint32) error {
	end, err := r.TransactionEnd()
	if err != nil {
		return err
	}
	flags, status := uint32(0), slru.Aborted
	if end.Committed {
		flags, status = endCommits, slru.Committed
	}
	if r.Kind == walrecord.CommitPrepared || r.Kind == walrecord.AbortPrepared {
		flags |= endWasPrepared
	}
	listsAt := uint32(len(b.sections[listsSection]))
	if len(end.Subtransactions)+len(end.Dropped) > 0 {
		flags |= endHasLists
		b.addLists(&end, offset, status)
	}
	b.addOutcome(end.XID, status)
	micros := end.Time.UnixMicro()
	b.LatestEnd = max(b.LatestEnd, micros)
	entry := le.AppendUint64(b.sections[endsSection], uint64(end.XID)<<32|uint64(offset<<kindBits|flags))
	entry = le.AppendUint64(entry, uint64(micros))
	b.sections[endsSection] = le.AppendUint64(entry, uint64(listsAt)<<32|uint64(r.End-r.Start))
	return nil
}

func (b *builder) addLists(end *walrecord.TransactionEnd, offset uint32, status slru.Status) {
	lists := appendWords(b.sections[listsSection], uint32(len(end.Subtransactions)), uint32(len(end.Dropped)))
	lists = appendWords(lists, end.Subtransactions...)
	for _, xid := range end.Subtransactions {
		b.addOutcome(xid, status)
	}
	for _, file := range end.Dropped {
		lists = appendWords(lists, file.Tablespace, file.Database, file.Number)
		for fork := range uint32(lifeFork) {
			b.note(b.fork(file, lifeFork), fork, offset, drops, 0)
		}
	}
	b.sections[listsSection] = lists
}

func (b *builder) addOutcome(xid uint32, status slru.Status) {
	b.markedXIDs.add(xid)
	one := OutcomeOf(xid, status)
	if one.First != b.current.First {
		b.closeOutcomes()
		b.current = Outcomes{one.First, b.outcomes[one.First]}
	}
	b.current.Bits = one.Over(b.current.Bits)
}

func (b *builder) closeOutcomes() {
	if b.current.Bits != 0 {
		b.outcomes[b.current.First] = b.current.Bits
	}
}
