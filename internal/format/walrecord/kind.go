package walrecord

import (
	"fmt"

	"github.com/pgsift/pgsift/internal/format/version"
)

// Manager is the resource manager that wrote a record.
type Manager uint8

// IsIndex reports whether the manager's records change nothing but an index's pages.
func (m Manager) IsIndex() bool { return m >= BTreeManager && m <= BRINManager && m != SequenceManager }

// The built-in managers, in the order of their stored values.
const (
	XLogManager Manager = iota
	TransactionManager
	StorageManager
	CLogManager
	DatabaseManager
	TablespaceManager
	MultiXactManager
	RelationMapManager
	StandbyManager
	Heap2Manager
	HeapManager
	BTreeManager
	HashManager
	GINManager
	GiSTManager
	SequenceManager
	SPGiSTManager
	BRINManager
	CommitTimeManager
	OriginManager
	GenericManager
	MessageManager
)

// Kind says what a record does, in the same way for every release. It is the
// manager, followed by four bits for the operation.
type Kind uint16

const operationBits = 4

// The kinds of XLogManager.
const (
	ShutdownCheckpoint Kind = Kind(XLogManager)<<operationBits + iota
	OnlineCheckpoint
	NoOp
	NextOID
	Switch
	BackupEnd
	ParameterChange
	RestorePoint
	FullPageWritesChange
	EndOfRecovery
	HintImage
	PageImage
	AssignLSN
	OverwriteContinuation
	CheckpointRedo
	LogicalDecodingChange
)

// The kinds of TransactionManager.
const (
	Commit Kind = Kind(TransactionManager)<<operationBits + iota
	Prepare
	Abort
	CommitPrepared
	AbortPrepared
	Assignment
	Invalidations
)

// The kinds of StorageManager.
const (
	_ Kind = Kind(StorageManager)<<operationBits + iota
	FileCreate
	FileTruncate
)

// The kinds of CLogManager.
const (
	CLogZero Kind = Kind(CLogManager)<<operationBits + iota
	CLogTruncate
)

// The kinds of DatabaseManager.
const (
	DatabaseCopy Kind = Kind(DatabaseManager)<<operationBits + iota
	DatabaseCreate
	DatabaseDrop
)

// The kinds of TablespaceManager.
const (
	TablespaceCreate Kind = Kind(TablespaceManager)<<operationBits + iota
	TablespaceDrop
)

// The kinds of MultiXactManager.
const (
	MultiXactZeroOffsets Kind = Kind(MultiXactManager)<<operationBits + iota
	MultiXactZeroMembers
	MultiXactCreate
	MultiXactTruncate
)

// The kinds of RelationMapManager.
const (
	RelationMapUpdate Kind = Kind(RelationMapManager)<<operationBits + iota
)

// The kinds of StandbyManager.
const (
	StandbyLock Kind = Kind(StandbyManager)<<operationBits + iota
	RunningTransactions
	StandbyInvalidations
)

// The kinds of Heap2Manager.
// Where one format prunes, vacuums and freezes, their three kinds differ only in their cause.
const (
	HeapRewrite Kind = Kind(Heap2Manager)<<operationBits + iota
	HeapPrune
	HeapVacuum
	HeapFreeze
	HeapVisible
	HeapMultiInsert
	HeapLockUpdated
	HeapNewCommandID
	// HeapCleanupInfo is not stored under this number, but under the one that HeapFreeze took.
	HeapCleanupInfo
)

// The kinds of HeapManager.
const (
	HeapInsert Kind = Kind(HeapManager)<<operationBits + iota
	HeapDelete
	HeapUpdate
	HeapTruncate
	HeapHotUpdate
	HeapConfirm
	HeapLock
	HeapInPlace
)

// The kinds of BTreeManager.
const (
	BTreeInsertLeaf Kind = Kind(BTreeManager)<<operationBits + iota
	BTreeInsertUpper
	BTreeInsertMeta
	BTreeSplitLeft
	BTreeSplitRight
	BTreeInsertPosting
	BTreeDeduplicate
	BTreeDelete
	BTreeUnlink
	BTreeUnlinkMeta
	BTreeNewRoot
	BTreeHalfDead
	BTreeVacuum
	BTreeReuse
	BTreeMetaCleanup
)

// The kinds of GINManager.
const (
	GINCreateIndex Kind = Kind(GINManager)<<operationBits + iota
	GINCreateTree
	GINInsert
	GINSplit
	GINVacuumPage
	GINDeletePage
	GINUpdateMeta
	GINInsertListPage
	GINDeleteListPages
	GINVacuumLeaf
)

// The kinds of SequenceManager.
const (
	SequenceLog Kind = Kind(SequenceManager)<<operationBits + iota
)

// The kinds of BRINManager.
const (
	BRINCreate Kind = Kind(BRINManager)<<operationBits + iota
	BRINInsert
	BRINUpdate
	BRINSamePageUpdate
	BRINExtendMap
	BRINDesummarize
)

// String gives the manager and the operation as numbers, as PostgreSQL's headers have them.
func (k Kind) String() string {
	return fmt.Sprintf("operation 0x%02X of resource manager %d", byte(k<<operationBits), k>>operationBits)
}

// infoFlag is the bit that some managers use for a flag, not for the operation.
const infoFlag = 0x80

func kindOf(manager Manager, info byte, facts *version.WAL) Kind {
	switch manager {
	case TransactionManager, HeapManager, Heap2Manager, BRINManager:
		info &^= infoFlag
	}
	kind := Kind(manager)<<operationBits | Kind(info>>operationBits)
	// Older releases use some numbers for other things.
	switch {
	case kind == DatabaseCreate && !facts.LoggedDatabaseCreation:
		return DatabaseDrop
	case kind == HeapVacuum && !facts.SeparateVacuum:
		return HeapFreeze
	case kind == HeapFreeze && !facts.SeparateVacuum:
		return HeapCleanupInfo
	case kind == BTreeInsertPosting && !facts.BTree.PostingLists:
		return BTreeSplitLeft
	case kind == BTreeDeduplicate && !facts.BTree.PostingLists:
		return BTreeSplitRight
	}
	return kind
}
