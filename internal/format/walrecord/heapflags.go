package walrecord

// The flags of the heap's records, by their names in heapam_xlog.h.

// xl_heap_insert and xl_heap_multi_insert
const (
	xlhInsertAllVisibleCleared = 1 << 0 // XLH_INSERT_ALL_VISIBLE_CLEARED
	xlhInsertIsSpeculative     = 1 << 2 // XLH_INSERT_IS_SPECULATIVE
	xlhInsertAllFrozenSet      = 1 << 5 // XLH_INSERT_ALL_FROZEN_SET
)

// xl_heap_update
const (
	xlhUpdateOldAllVisibleCleared = 1 << 0 // XLH_UPDATE_OLD_ALL_VISIBLE_CLEARED
	xlhUpdateNewAllVisibleCleared = 1 << 1 // XLH_UPDATE_NEW_ALL_VISIBLE_CLEARED
	xlhUpdatePrefixFromOld        = 1 << 5 // XLH_UPDATE_PREFIX_FROM_OLD
	xlhUpdateSuffixFromOld        = 1 << 6 // XLH_UPDATE_SUFFIX_FROM_OLD
)

// xl_heap_delete
const (
	xlhDeleteAllVisibleCleared = 1 << 0 // XLH_DELETE_ALL_VISIBLE_CLEARED
	xlhDeleteIsSuper           = 1 << 3 // XLH_DELETE_IS_SUPER
	xlhDeleteIsPartitionMove   = 1 << 4 // XLH_DELETE_IS_PARTITION_MOVE
)

// xl_heap_lock and xl_heap_lock_updated
const xlhLockAllFrozenCleared = 1 << 0 // XLH_LOCK_ALL_FROZEN_CLEARED

// xl_heap_prune, since it also vacuums and freezes
const (
	xlhpCleanupLock       = 1 << 2 // XLHP_CLEANUP_LOCK
	xlhpHasFreezePlans    = 1 << 4 // XLHP_HAS_FREEZE_PLANS
	xlhpHasRedirections   = 1 << 5 // XLHP_HAS_REDIRECTIONS
	xlhpHasDeadItems      = 1 << 6 // XLHP_HAS_DEAD_ITEMS
	xlhpHasNowUnusedItems = 1 << 7 // XLHP_HAS_NOW_UNUSED_ITEMS

	// xlhpVMShift leads to XLHP_VM_ALL_VISIBLE and XLHP_VM_ALL_FROZEN, which are in the order of the map's own bits.
	xlhpVMShift = 8

	freesLines = xlhpHasRedirections | xlhpHasDeadItems | xlhpHasNowUnusedItems
)

// xlogHeapInitPage is in a record's info, and says that its new rows are the page's first.
const xlogHeapInitPage = infoFlag // XLOG_HEAP_INIT_PAGE

// Where the flags lie in a record's main data.
const (
	xlHeapInsertFlagsAt      = 2
	xlHeapMultiInsertFlagsAt = 0
	// xl_heap_delete, xl_heap_update and xl_heap_lock start alike.
	xlHeapOldRowFlagsAt = 7
)
