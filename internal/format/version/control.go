package version

// Layout: ControlFileData and CheckPoint in catalog/pg_control.h.

// CheckpointLayout has the offsets of the fields of a CheckPoint (catalog/pg_control.h), which
// is both a record's body and a part of pg_control. Each starts with redo and ThisTimeLineID.
type CheckpointLayout struct {
	NextXID, NextXIDEpoch      int
	NextMulti, NextMultiOffset int
	Time, OldestActiveXID      int
	Size                       int
}

var (
	checkpoint10 = CheckpointLayout{NextXIDEpoch: 20, NextXID: 24, NextMulti: 32, NextMultiOffset: 36, Time: 56, OldestActiveXID: 72, Size: 80}
	checkpoint12 = CheckpointLayout{NextXID: 24, NextXIDEpoch: 28, NextMulti: 36, NextMultiOffset: 40, Time: 64, OldestActiveXID: 80, Size: 88}
	checkpoint19 = CheckpointLayout{NextXID: 32, NextXIDEpoch: 36, NextMulti: 44, NextMultiOffset: 48, Time: 72, OldestActiveXID: 88, Size: 96}
)

// ControlLayout has the offsets of those fields of ControlFileData (catalog/pg_control.h) that have moved.
type ControlLayout struct {
	// CheckpointCopy is followed by the fields from unloggedLSN to wal_level, which lie alike in every release.
	CheckpointCopy int
	// MaxWALSenders is 0 if there is no such field.
	MaxWALSenders int
	// MaxAlign is followed by floatFormat, blcksz and relseg_size.
	MaxAlign, FloatFormat int
	// WALBlockSize is followed by xlog_seg_size, nameDataLen, indexMaxKeys and toast_max_chunk_size.
	WALBlockSize        int
	DataChecksumVersion int
	CRC                 int
}

var (
	control10 = ControlLayout{CheckpointCopy: 48, MaxAlign: 200, FloatFormat: 208, WALBlockSize: 224, DataChecksumVersion: 252, CRC: 288}
	control11 = ControlLayout{CheckpointCopy: 40, MaxAlign: 192, FloatFormat: 200, WALBlockSize: 216, DataChecksumVersion: 244, CRC: 280}
	control12 = ControlLayout{CheckpointCopy: 40, MaxWALSenders: 188, MaxAlign: 204, FloatFormat: 208, WALBlockSize: 224, DataChecksumVersion: 252, CRC: 288}
	control18 = ControlLayout{CheckpointCopy: 40, MaxWALSenders: 188, MaxAlign: 204, FloatFormat: 208, WALBlockSize: 224, DataChecksumVersion: 252, CRC: 292}
	control19 = ControlLayout{CheckpointCopy: 40, MaxWALSenders: 196, MaxAlign: 212, FloatFormat: 216, WALBlockSize: 236, DataChecksumVersion: 268, CRC: 308}
)
