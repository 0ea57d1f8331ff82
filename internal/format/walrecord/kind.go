package walrecord

import (
	"fmt"

	"github.com/pgsift/pgsift/internal/format/version"
)

// Layout: access/rmgrlist.h, and the header of each manager.

// Manager is the resource manager that wrote a record.
type Manager uint8

// IsIndex reports whether the manager's records change nothing but an index's pages.
func (m Manager) IsIndex() bool { return m >= BTreeManager && m <= BRINManager && m != SequenceManager }

// The built-in managers, in the order of their stored values.
const (
	XLogManager        Manager = iota // RM_XLOG_ID
	TransactionManager                // RM_XACT_ID
	StorageManager                    // RM_SMGR_ID
	CLogManager                       // RM_CLOG_ID
	DatabaseManager                   // RM_DBASE_ID
	TablespaceManager                 // RM_TBLSPC_ID
	MultiXactManager                  // RM_MULTIXACT_ID
	RelationMapManager                // RM_RELMAP_ID
	StandbyManager                    // RM_STANDBY_ID
	Heap2Manager                      // RM_HEAP2_ID
	HeapManager                       // RM_HEAP_ID
	BTreeManager                      // RM_BTREE_ID
	HashManager                       // RM_HASH_ID
	GINManager                        // RM_GIN_ID
	GiSTManager                       // RM_GIST_ID
	SequenceManager                   // RM_SEQ_ID
	SPGiSTManager                     // RM_SPGIST_ID
	BRINManager                       // RM_BRIN_ID
	CommitTimeManager                 // RM_COMMIT_TS_ID
	OriginManager                     // RM_REPLORIGIN_ID
	GenericManager                    // RM_GENERIC_ID
	MessageManager                    // RM_LOGICALMSG_ID
)

// Kind says what a record does, in the same way for every release. It is the
// manager, followed by four bits for the operation.
type Kind uint16

const operationBits = 4

// The kinds of XLogManager.
const (
	ShutdownCheckpoint    Kind = Kind(XLogManager)<<operationBits + iota // XLOG_CHECKPOINT_SHUTDOWN
	OnlineCheckpoint                                                     // XLOG_CHECKPOINT_ONLINE
	NoOp                                                                 // XLOG_NOOP
	NextOID                                                              // XLOG_NEXTOID
	Switch                                                               // XLOG_SWITCH
	BackupEnd                                                            // XLOG_BACKUP_END
	ParameterChange                                                      // XLOG_PARAMETER_CHANGE
	RestorePoint                                                         // XLOG_RESTORE_POINT
	FullPageWritesChange                                                 // XLOG_FPW_CHANGE
	EndOfRecovery                                                        // XLOG_END_OF_RECOVERY
	HintImage                                                            // XLOG_FPI_FOR_HINT
	PageImage                                                            // XLOG_FPI
	AssignLSN                                                            // XLOG_ASSIGN_LSN
	OverwriteContinuation                                                // XLOG_OVERWRITE_CONTRECORD
	CheckpointRedo                                                       // XLOG_CHECKPOINT_REDO
	LogicalDecodingChange                                                // XLOG_LOGICAL_DECODING_STATUS_CHANGE
)

// The kinds of TransactionManager.
const (
	Commit         Kind = Kind(TransactionManager)<<operationBits + iota // XLOG_XACT_COMMIT
	Prepare                                                              // XLOG_XACT_PREPARE
	Abort                                                                // XLOG_XACT_ABORT
	CommitPrepared                                                       // XLOG_XACT_COMMIT_PREPARED
	AbortPrepared                                                        // XLOG_XACT_ABORT_PREPARED
	Assignment                                                           // XLOG_XACT_ASSIGNMENT
	Invalidations                                                        // XLOG_XACT_INVALIDATIONS
)

// The kinds of StorageManager.
const (
	_            Kind = Kind(StorageManager)<<operationBits + iota
	FileCreate        // XLOG_SMGR_CREATE
	FileTruncate      // XLOG_SMGR_TRUNCATE
)

// The kinds of CLogManager.
const (
	CLogZero     Kind = Kind(CLogManager)<<operationBits + iota // CLOG_ZEROPAGE
	CLogTruncate                                                // CLOG_TRUNCATE
)

// The kinds of DatabaseManager.
const (
	DatabaseCopy   Kind = Kind(DatabaseManager)<<operationBits + iota // XLOG_DBASE_CREATE_FILE_COPY
	DatabaseCreate                                                    // XLOG_DBASE_CREATE_WAL_LOG
	DatabaseDrop                                                      // XLOG_DBASE_DROP
)

// The kinds of TablespaceManager.
const (
	TablespaceCreate Kind = Kind(TablespaceManager)<<operationBits + iota // XLOG_TBLSPC_CREATE
	TablespaceDrop                                                        // XLOG_TBLSPC_DROP
)

// The kinds of MultiXactManager.
const (
	MultiXactZeroOffsets Kind = Kind(MultiXactManager)<<operationBits + iota // XLOG_MULTIXACT_ZERO_OFF_PAGE
	MultiXactZeroMembers                                                     // XLOG_MULTIXACT_ZERO_MEM_PAGE
	MultiXactCreate                                                          // XLOG_MULTIXACT_CREATE_ID
	MultiXactTruncate                                                        // XLOG_MULTIXACT_TRUNCATE_ID
)

// The kinds of RelationMapManager.
const (
	RelationMapUpdate Kind = Kind(RelationMapManager)<<operationBits + iota // XLOG_RELMAP_UPDATE
)

// The kinds of StandbyManager.
const (
	StandbyLock          Kind = Kind(StandbyManager)<<operationBits + iota // XLOG_STANDBY_LOCK
	RunningTransactions                                                    // XLOG_RUNNING_XACTS
	StandbyInvalidations                                                   // XLOG_INVALIDATIONS
)

// The kinds of Heap2Manager.
// Where one format prunes, vacuums and freezes, their three kinds differ only in their cause.
const (
	HeapRewrite      Kind = Kind(Heap2Manager)<<operationBits + iota // XLOG_HEAP2_REWRITE
	HeapPrune                                                        // XLOG_HEAP2_PRUNE_ON_ACCESS
	HeapVacuum                                                       // XLOG_HEAP2_PRUNE_VACUUM_SCAN
	HeapFreeze                                                       // XLOG_HEAP2_PRUNE_VACUUM_CLEANUP
	HeapVisible                                                      // XLOG_HEAP2_VISIBLE
	HeapMultiInsert                                                  // XLOG_HEAP2_MULTI_INSERT
	HeapLockUpdated                                                  // XLOG_HEAP2_LOCK_UPDATED
	HeapNewCommandID                                                 // XLOG_HEAP2_NEW_CID
	// HeapCleanupInfo is not stored under this number, but under the one that HeapFreeze took.
	HeapCleanupInfo // XLOG_HEAP2_CLEANUP_INFO
)

// The kinds of HeapManager.
const (
	HeapInsert    Kind = Kind(HeapManager)<<operationBits + iota // XLOG_HEAP_INSERT
	HeapDelete                                                   // XLOG_HEAP_DELETE
	HeapUpdate                                                   // XLOG_HEAP_UPDATE
	HeapTruncate                                                 // XLOG_HEAP_TRUNCATE
	HeapHotUpdate                                                // XLOG_HEAP_HOT_UPDATE
	HeapConfirm                                                  // XLOG_HEAP_CONFIRM
	HeapLock                                                     // XLOG_HEAP_LOCK
	HeapInPlace                                                  // XLOG_HEAP_INPLACE
)

// The kinds of BTreeManager.
const (
	BTreeInsertLeaf    Kind = Kind(BTreeManager)<<operationBits + iota // XLOG_BTREE_INSERT_LEAF
	BTreeInsertUpper                                                   // XLOG_BTREE_INSERT_UPPER
	BTreeInsertMeta                                                    // XLOG_BTREE_INSERT_META
	BTreeSplitLeft                                                     // XLOG_BTREE_SPLIT_L
	BTreeSplitRight                                                    // XLOG_BTREE_SPLIT_R
	BTreeInsertPosting                                                 // XLOG_BTREE_INSERT_POST
	BTreeDeduplicate                                                   // XLOG_BTREE_DEDUP
	BTreeDelete                                                        // XLOG_BTREE_DELETE
	BTreeUnlink                                                        // XLOG_BTREE_UNLINK_PAGE
	BTreeUnlinkMeta                                                    // XLOG_BTREE_UNLINK_PAGE_META
	BTreeNewRoot                                                       // XLOG_BTREE_NEWROOT
	BTreeHalfDead                                                      // XLOG_BTREE_MARK_PAGE_HALFDEAD
	BTreeVacuum                                                        // XLOG_BTREE_VACUUM
	BTreeReuse                                                         // XLOG_BTREE_REUSE_PAGE
	BTreeMetaCleanup                                                   // XLOG_BTREE_META_CLEANUP
)

// The kinds of GINManager.
const (
	GINCreateIndex     Kind = Kind(GINManager)<<operationBits + iota // XLOG_GIN_CREATE_INDEX
	GINCreateTree                                                    // XLOG_GIN_CREATE_PTREE
	GINInsert                                                        // XLOG_GIN_INSERT
	GINSplit                                                         // XLOG_GIN_SPLIT
	GINVacuumPage                                                    // XLOG_GIN_VACUUM_PAGE
	GINDeletePage                                                    // XLOG_GIN_DELETE_PAGE
	GINUpdateMeta                                                    // XLOG_GIN_UPDATE_META_PAGE
	GINInsertListPage                                                // XLOG_GIN_INSERT_LISTPAGE
	GINDeleteListPages                                               // XLOG_GIN_DELETE_LISTPAGE
	GINVacuumLeaf                                                    // XLOG_GIN_VACUUM_DATA_LEAF_PAGE
)

// The kinds of SequenceManager.
const (
	SequenceLog Kind = Kind(SequenceManager)<<operationBits + iota // XLOG_SEQ_LOG
)

// The kinds of BRINManager.
const (
	BRINCreate         Kind = Kind(BRINManager)<<operationBits + iota // XLOG_BRIN_CREATE_INDEX
	BRINInsert                                                        // XLOG_BRIN_INSERT
	BRINUpdate                                                        // XLOG_BRIN_UPDATE
	BRINSamePageUpdate                                                // XLOG_BRIN_SAMEPAGE_UPDATE
	BRINExtendMap                                                     // XLOG_BRIN_REVMAP_EXTEND
	BRINDesummarize                                                   // XLOG_BRIN_DESUMMARIZE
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
