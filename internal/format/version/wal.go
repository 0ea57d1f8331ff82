package version

// Layout: access/xlog_internal.h, access/xlogrecord.h and the managers' *xlog.h.

// WAL holds the facts of a release's write-ahead log, and of the files of its transactions.
type WAL struct {
	// ImageApply, ImagePGLZ, ImageLZ4 and ImageZstd are the flags of a page image.
	// A method that the release lacks has none.
	ImageApply, ImagePGLZ, ImageLZ4, ImageZstd byte

	Checkpoint *CheckpointLayout
	// ParameterChangeLevelAt is where xl_parameter_change has wal_level.
	ParameterChangeLevelAt int
	// DroppedStatisticsBytes is the size of a statistics entry in a commit, an abort or a prepared transaction, or 0 if they have none.
	DroppedStatisticsBytes int
	// PreparedOrigins says that a prepared transaction's header ends with its replication origin.
	PreparedOrigins bool
	// WideMultiOffsets says that a MultiXactOffset has 64 bits, and never wraps around.
	WideMultiOffsets bool

	// ListedTablespaces says that one record drops a database's folders in all tablespaces.
	ListedTablespaces bool
	// LoggedDatabaseCreation says that CREATE DATABASE may log its pages. The record
	// for that took the number that DROP DATABASE's had.
	LoggedDatabaseCreation bool

	// SeparateVacuum says that VACUUM's second pass has a record of its own. Before, XLOG_HEAP2_CLEAN served both passes.
	SeparateVacuum bool
	// CompactsByLine says that closing a page's gaps puts its items in the order of their lines. Before, they kept their order.
	CompactsByLine bool
	// PruneTrimsLines says that pruning drops the unused line pointers at the end of a page's array.
	PruneTrimsLines bool
	// FreezePlans says that tuples which are frozen alike share one description.
	FreezePlans bool
	// CombinedPrune says that one record format prunes, vacuums and freezes.
	CombinedPrune bool
	// PruneSetsMap says that this record also sets bits of the visibility map, as one of COPY FREEZE does. XLOG_HEAP2_VISIBLE is gone.
	PruneSetsMap bool

	BTree BTreeWAL
}

// BTreeWAL holds the facts of the records in access/nbtxlog.h.
type BTreeWAL struct {
	// MetaVersion is the btm_version of a rewritten metapage, or 0 if the record gives it.
	MetaVersion uint32
	// MetaBytes is the size of BTMetaPageData.
	MetaBytes int
	// MetaCountsTuples says that xl_btree_metadata has last_cleanup_num_heap_tuples.
	MetaCountsTuples bool
	// PostingLists says that leaves have them. Their two records took the numbers of two further kinds of split.
	PostingLists bool
	// DeletedAt is where xl_btree_delete lists the entries, or 0 if the block's data does.
	DeletedAt int
	// DeleteShrinks says that xl_btree_delete, like xl_btree_vacuum, may take TIDs out of posting lists.
	DeleteShrinks bool
	// FullDeletionXID says that a deleted page keeps its level, and has a 64-bit transaction as its contents.
	FullDeletionXID bool
	// MarksPivots says that a pivot tuple's header gives its count of columns.
	MarksPivots bool
}

var (
	wal10 = WAL{
		ImageApply: 0x04, ImagePGLZ: 0x02, Checkpoint: &checkpoint10, ParameterChangeLevelAt: 16,
		BTree: BTreeWAL{MetaVersion: 2, MetaBytes: 24, DeletedAt: 16},
	}
	wal11 = wal10.with(func(w *WAL) {
		w.PreparedOrigins = true
		w.BTree.MetaVersion, w.BTree.MetaBytes, w.BTree.MetaCountsTuples, w.BTree.MarksPivots = 3, 40, true, true
	})
	wal12 = wal11.with(func(w *WAL) {
		w.Checkpoint, w.ParameterChangeLevelAt = &checkpoint12, 20
		w.BTree.MetaVersion, w.BTree.DeletedAt = 0, 8
	})
	wal13 = wal12.with(func(w *WAL) {
		w.ListedTablespaces = true
		w.BTree.MetaBytes, w.BTree.PostingLists, w.BTree.DeletedAt = 48, true, 0
	})
	wal14 = wal13.with(func(w *WAL) {
		w.SeparateVacuum, w.CompactsByLine = true, true
		w.BTree.MetaCountsTuples, w.BTree.DeleteShrinks, w.BTree.FullDeletionXID = false, true, true
	})
	wal15 = wal14.with(func(w *WAL) {
		w.ImageApply, w.ImagePGLZ, w.ImageLZ4, w.ImageZstd = 0x02, 0x04, 0x08, 0x10
		w.DroppedStatisticsBytes, w.LoggedDatabaseCreation, w.PruneTrimsLines = 12, true, true
	})
	wal16 = wal15.with(func(w *WAL) { w.FreezePlans = true })
	wal17 = wal16.with(func(w *WAL) { w.CombinedPrune = true })
	wal18 = wal17.with(func(w *WAL) { w.DroppedStatisticsBytes = 16 })
	wal19 = wal18.with(func(w *WAL) { w.Checkpoint, w.WideMultiOffsets, w.PruneSetsMap = &checkpoint19, true, true })
)

func (w WAL) with(change func(*WAL)) WAL {
	change(&w)
	return w
}

// WAL returns the facts of the release's write-ahead log.
func (r *Release) WAL() *WAL { return r.wal }

// WALPageMagic returns the number that starts each page of the release's WAL.
func (r *Release) WALPageMagic() uint16 { return r.walPageMagic }

// ByWALPageMagic returns the release whose WAL pages start with a number, or nil if none that is supported does.
func ByWALPageMagic(magic uint16) *Release {
	for _, release := range supported {
		if release.walPageMagic == magic {
			return release
		}
	}
	return nil
}
