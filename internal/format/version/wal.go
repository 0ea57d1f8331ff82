package version

// WAL holds the facts of a release's write-ahead log.
type WAL struct {
	// ImageApply, ImagePGLZ, ImageLZ4 and ImageZstd are the flags of a page image.
	// A method that the release lacks has none.
	ImageApply, ImagePGLZ, ImageLZ4, ImageZstd byte
	// DroppedStatisticsBytes is the size of a statistics entry in a commit or abort record.
	DroppedStatisticsBytes int
	// LoggedDatabaseCreation says that CREATE DATABASE may log its pages. The record
	// for that took the number that DROP DATABASE's had.
	LoggedDatabaseCreation bool
	// FreezePlans says that tuples which are frozen alike share one description.
	FreezePlans bool
	// CombinedPrune says that one record format prunes, vacuums and freezes.
	CombinedPrune bool
	// PruneTrimsLines says that pruning drops the unused line pointers at the end
	// of a page's array, as VACUUM's second pass does in every release.
	PruneTrimsLines bool
}

var (
	walPageMagics = map[int]uint16{14: 0xD10D, 15: 0xD110, 16: 0xD113, 17: 0xD116, 18: 0xD118}

	wal14 = WAL{ImageApply: 0x04, ImagePGLZ: 0x02}
	wal15 = wal14.with(func(w *WAL) {
		w.ImageApply, w.ImagePGLZ, w.ImageLZ4, w.ImageZstd = 0x02, 0x04, 0x08, 0x10
		w.DroppedStatisticsBytes, w.LoggedDatabaseCreation, w.PruneTrimsLines = 12, true, true
	})
	wal16 = wal15.with(func(w *WAL) { w.FreezePlans = true })
	wal17 = wal16.with(func(w *WAL) { w.CombinedPrune = true })
	wal18 = wal17.with(func(w *WAL) { w.DroppedStatisticsBytes = 16 })

	wals = [...]*WAL{14: &wal14, 15: &wal15, 16: &wal16, 17: &wal17, 18: &wal18}
)

func (w WAL) with(change func(*WAL)) WAL {
	change(&w)
	return w
}

// WAL returns the facts of the release's write-ahead log.
func (r *Release) WAL() *WAL { return wals[r.Major] }

// WALPageMagic returns the number that starts each page of the release's WAL.
func (r *Release) WALPageMagic() uint16 { return walPageMagics[r.Major] }

// ByWALPageMagic returns the release whose WAL pages start with a number, or nil if none that is supported does.
func ByWALPageMagic(magic uint16) *Release {
	for _, release := range supported {
		if release.WALPageMagic() == magic {
			return release
		}
	}
	return nil
}
