package heappage

// Layout: storage/fsm_internals.h.

// slotsPerFSMPage is how many heap pages, or lower pages of the map, one page of the free space map covers.
const slotsPerFSMPage = 4069 // SlotsPerFSMPage

// FreeSpaceLeaf returns the block of the free space map that has a heap block's entry. The map
// is a tree of three levels, in which each page is stored just before those below it.
func FreeSpaceLeaf(heapBlock uint32) uint32 {
	leaf := heapBlock / slotsPerFSMPage
	return 2 + leaf + leaf/slotsPerFSMPage
}

// FreeSpaceBlocks returns the most blocks that the map keeps when its heap is truncated to a length.
func FreeSpaceBlocks(heapBlocks uint32) uint32 {
	return FreeSpaceLeaf(heapBlocks) + min(heapBlocks%slotsPerFSMPage, 1)
}
