package overlay

import (
	"github.com/pgsift/pgsift/internal/format/heappage"
	"github.com/pgsift/pgsift/internal/format/walrecord"
)

// folder is what the WAL does to a database's folder in one tablespace.
type folder struct {
	// origin is the folder whose stored files it starts from, if stored is set.
	origin walrecord.Folder
	stored bool
	// relationMap is nil unless the WAL wrote one.
	relationMap []byte
}

func (x *index) folder(at walrecord.Folder) folder {
	if f, found := x.folders[at]; found {
		return f
	}
	return folder{origin: at, stored: !x.newTablespaces[at.Tablespace]}
}

func (id forkID) folder() walrecord.Folder {
	return walrecord.Folder{Database: id.Database, Tablespace: id.Tablespace}
}

// cut hides the blocks from one on. The stored ones stay hidden even if the fork grows again.
func (f *fork) cut(blocks uint32) {
	f.kept, f.blocks, f.existed = min(f.kept, blocks), min(f.blocks, blocks), min(f.existed, blocks)
	f.latest = nil
	for number, r := range f.runs {
		if first := number * runBlocks; first >= blocks {
			delete(f.runs, number)
		} else if blocks-first < runBlocks {
			clear(r.heads[(blocks-first)*headBytes:])
		}
	}
}

func (x *index) truncate(t walrecord.FileTruncation) error {
	if t.Main {
		x.fork(forkID{t.File, walrecord.MainFork}).cut(t.Blocks)
	}
	if t.FreeSpace {
		x.fork(forkID{t.File, walrecord.FreeSpaceFork}).cut(heappage.FreeSpaceBlocks(t.Blocks))
	}
	if !t.Visibility {
		return nil
	}
	visibility, last := x.fork(forkID{t.File, walrecord.VisibilityFork}), t.Blocks/heappage.BlocksPerMapPage
	if t.Blocks%heappage.BlocksPerMapPage == 0 {
		visibility.cut(last)
		return nil
	}
	visibility.cut(last + 1)
	return x.note(visibility, last, change{kind: trimsMap, value: uint64(t.Blocks)})
}

func (x *index) dropFile(file walrecord.File) {
	for which := range walrecord.InitFork + 1 {
		f := x.fork(forkID{file, which})
		*f = fork{id: f.id, dropped: true}
	}
}

func (x *index) dropFolder(at walrecord.Folder) {
	x.folders[at] = folder{}
	for id := range x.forks {
		if id.folder() == at {
			delete(x.forks, id)
		}
	}
	clear(x.recent[:])
}

// copyFolder makes a folder what a template is at this point of the replay.
func (x *index) copyFolder(created, template walrecord.Folder) error {
	var originals []*fork
	for id, f := range x.forks {
		if id.folder() == template {
			originals = append(originals, f)
		}
	}
	state := x.folder(template)
	x.dropFolder(created)
	x.folders[created] = state
	for _, original := range originals {
		id := original.id
		id.Database, id.Tablespace = created.Database, created.Tablespace
		copied := x.fork(id)
		*copied = *original
		copied.id, copied.runs, copied.latest = id, nil, nil
		for number, r := range original.runs {
			twin, err := x.addRun(copied, number)
			if err != nil {
				return err
			}
			copy(twin.heads, r.heads)
		}
	}
	return nil
}
