package fetched

import (
	"errors"
	"os"
	"sync"
	"sync/atomic"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/storage/mapped"
	"github.com/pgsift/pgsift/internal/storage/repository"
	"github.com/pgsift/pgsift/internal/storage/source"
)

// checkedAtOnce is how many of the mapped files each statement examines, in turn.
const checkedAtOnce = 64

// views are the files of this host that are mapped where they lie.
type views struct {
	mu     sync.Mutex
	byPath map[string]*mapped.File
	all    []view
	next   int
}

type view struct {
	*mapped.File
	path string
}

// of returns the one view of a Mapping's file. That of a file in the cache is empty until it is filled.
func (v *views) of(mapping *repository.Mapping) (file *mapped.File, err error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if file := v.byPath[mapping.Path]; file != nil {
		return file, nil
	}
	if file, err = mapped.Reserve(mapping.Size); err != nil {
		return nil, source.FileError(mapping.Path, err)
	}
	if mapping.Unpacked == nil {
		if err := fill(file, mapping); err != nil {
			return nil, errors.Join(repository.Lost(source.FileError(mapping.Path, err)), file.Close())
		}
	}
	if v.byPath == nil {
		v.byPath = map[string]*mapped.File{}
	}
	v.byPath[mapping.Path] = file
	v.all = append(v.all, view{file, mapping.Path})
	return file, nil
}

func fill(view *mapped.File, mapping *repository.Mapping) error {
	file, err := os.Open(mapping.Path)
	if err != nil {
		return err
	}
	return errors.Join(view.MapOver(file, 0), file.Close())
}

func (v *views) checkUnchanged() error {
	v.mu.Lock()
	defer v.mu.Unlock()
	for range min(len(v.all), checkedAtOnce) {
		// One that fails stays next.
		if next := v.all[v.next]; next.WasWritten() {
			return sqlstate.Errorf(sqlstate.ObjectInUse, "%q has been changed or replaced since pgsift opened it", next.path).
				WithHint("Start pgsift again.")
		}
		v.next = (v.next + 1) % len(v.all)
	}
	return nil
}

func (v *views) close() (err error) {
	for _, view := range v.all {
		err = errors.Join(err, view.Close())
	}
	return err
}

// unpackedFile is mapped from the cache, once a page of it is needed. It is its own source.Pager.
type unpackedFile struct {
	*scratch
	*mapped.Pager
	mapping *repository.Mapping
	view    *mapped.File

	isForeseen, isFilled atomic.Bool
	mu                   sync.Mutex
}

func (u *unpackedFile) isSound(block uint32) bool {
	return u.isFilled.Load() && u.mapping.Unpacked.IsSound(u.view.Bytes, block)
}

var errUnsound = errors.New("what is written there does not read back")

// check is the file's source.File.Check. Another process may have mended a damaged file, so that is first only mapped again.
func (u *unpackedFile) check(block uint32) error {
	if u.isSound(block) {
		return nil
	}
	u.mu.Lock()
	defer u.mu.Unlock()
	failure := errUnsound
	for _, isDamaged := range []bool{false, true} {
		if u.isSound(block) {
			return nil
		}
		if err := u.mapping.Unpacked.Ensure(u.context(), isDamaged); err != nil {
			return err
		}
		if err := fill(u.view, u.mapping); err != nil {
			failure = err
		} else {
			u.isFilled.Store(true)
		}
	}
	if u.isSound(block) {
		return nil
	}
	return u.mapping.Unpacked.Failure(failure)
}

func (u *unpackedFile) IsCold(block uint32) bool { return !u.isFilled.Load() || u.Pager.IsCold(block) }

func (u *unpackedFile) Release() {
	if u.isFilled.Load() {
		u.Pager.Release()
	}
}

func (u *unpackedFile) ReadAhead(first, end uint32) {
	if u.isFilled.Load() {
		u.Pager.ReadAhead(first, end)
	} else if !u.isForeseen.Swap(true) {
		u.running.Go(func() { _ = u.mapping.Unpacked.Ensure(u.context(), false) }) // Whoever needs a page asks again.
	}
}

// place maps a file where it lies.
func (s *scratch) place(mapping *repository.Mapping, size int64) (source.File, error) {
	view, err := s.views.of(mapping)
	if err != nil {
		return source.File{}, err
	}
	pager := view.Pager(mapping.Offset, size)
	if mapping.Unpacked == nil {
		return source.File{Bytes: pager.Bytes(), Pager: pager}, nil
	}
	u := &unpackedFile{scratch: s, Pager: pager, mapping: mapping, view: view}
	return source.File{Bytes: pager.Bytes(), Check: u.check, Pager: u}, nil
}
