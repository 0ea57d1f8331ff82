package history

import (
	"container/heap"
	"slices"

	"github.com/pgsift/pgsift/internal/format/walrecord"
	"github.com/pgsift/pgsift/internal/storage/walindex"
)

// agenda has the positions of the catalogs' records that are still to be read. The WAL itself
// says which files are catalogs, so more may be added at any time.
type agenda struct {
	index  *walindex.Index
	budget *budget
	// files has those that the WAL names and that have not been added, by database and number.
	files map[[2]uint32][]walrecord.File
	lists positionLists
}

// positionLists is a heap of lists that are in order and not empty.
type positionLists [][]walrecord.LSN

func (l positionLists) Len() int           { return len(l) }
func (l positionLists) Less(i, j int) bool { return l[i][0] < l[j][0] }
func (l positionLists) Swap(i, j int)      { l[i], l[j] = l[j], l[i] }
func (l *positionLists) Push(list any)     { *l = append(*l, list.([]walrecord.LSN)) }

func (l *positionLists) Pop() any {
	*l = (*l)[:len(*l)-1]
	return nil
}

func newAgenda(x *walindex.Index, files []walrecord.File, b *budget) *agenda {
	a := &agenda{index: x, budget: b, files: map[[2]uint32][]walrecord.File{}}
	for _, file := range files {
		key := [2]uint32{file.Database, file.Number}
		a.files[key] = append(a.files[key], file)
	}
	b.used += 2 * fileBytes * len(files)
	return a
}

// add takes in all the records of a database's file, the first time that it is asked to.
func (a *agenda) add(database, number uint32) {
	key := [2]uint32{database, number}
	var list []walrecord.LSN
	for _, file := range a.files[key] {
		fork := a.index.Fork(file, walrecord.MainFork)
		for block := range fork.Blocks(0, walindex.Forever) {
			for change := range fork.Changes(block, 0, walindex.Forever) {
				list = append(list, change.At)
			}
		}
	}
	delete(a.files, key)
	if len(list) > 0 {
		slices.Sort(list)
		a.budget.used += cap(list) * positionBytes
		heap.Push(&a.lists, slices.Compact(list))
	}
}

// next takes the first position, if that is before one. Otherwise it returns 0.
func (a *agenda) next(before walrecord.LSN) walrecord.LSN {
	if len(a.lists) == 0 || a.lists[0][0] >= before {
		return 0
	}
	at := a.lists[0][0]
	if len(a.lists[0]) == 1 {
		heap.Pop(&a.lists)
		return at
	}
	a.lists[0] = a.lists[0][1:]
	heap.Fix(&a.lists, 0)
	return at
}
