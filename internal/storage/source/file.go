package source

import "github.com/pgsift/pgsift/internal/format/page"

// File is one open file. Its bytes stay where they are until its Files are closed. Touch them only under Guard.
// Blocks count from the file's start.
type File struct {
	Bytes []byte
	// Check, unless it is nil, must pass before a page is used. It may fetch the page, or put right its bytes.
	Check func(block uint32) error
	// Pager is nil if the bytes are in memory.
	Pager Pager
}

// Pager brings a file's pages in from a disk or a store. What it is told is advice.
type Pager interface {
	// IsCold reports whether a reader of a block has to wait for it. It may touch the block.
	IsCold(block uint32) bool
	// ReadAhead starts to bring in the blocks from first up to end.
	ReadAhead(first, end uint32)
	// Release frees the page tables of a file that has been read. Its bytes stay valid.
	Release()
}

// Populator is a Pager whose cached pages cost a fault each when they are first touched, unless they are entered together.
type Populator interface {
	// Populate fills in the page tables for the blocks from first up to end. Prefetching works only there.
	Populate(first, end uint32)
}

// CheckPage calls Check, if there is one.
func (f File) CheckPage(block uint32) error {
	if f.Check == nil {
		return nil
	}
	return f.Check(block)
}

// blocks counts any part of a page at the end too.
func (f File) blocks() uint32 { return uint32((len(f.Bytes) + page.Size - 1) / page.Size) }

// CheckAll is CheckPage for each page, and for any part of one at the end.
func (f File) CheckAll() error {
	if f.Check == nil {
		return nil
	}
	f.ReadAhead()
	for block := range f.blocks() {
		if err := f.Check(block); err != nil {
			return err
		}
	}
	return nil
}

// ReadAhead starts to bring in the whole file.
func (f File) ReadAhead() {
	if f.Pager != nil {
		f.Pager.ReadAhead(0, f.blocks())
	}
}

// Release calls the Pager's, if there is one.
func (f File) Release() {
	if f.Pager != nil {
		f.Pager.Release()
	}
}

// OpenWhole is Open for a reader of all of a file, every page of which it checks.
func OpenWhole(files Files, name string) (File, error) {
	f, err := files.Open(name)
	if err != nil {
		return File{}, err
	}
	if err := Guard(f.CheckAll); err != nil {
		return File{}, err
	}
	return f, nil
}
