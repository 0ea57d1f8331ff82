package catalog

import (
	"encoding/binary"
	"strconv"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/storage/source"
)

// File returns the number and the path, within the data directory, of the first file of a relation that has storage.
func (r *Relation) File() (number uint32, path string, err error) {
	at, err := r.locator()
	return at.File, at.Folder(r.db.cluster.Source.Control().Release) + "/" + strconv.FormatUint(uint64(at.File), 10), err
}

// ForkSize returns the bytes in one of the relation's forks, which is 0 if it has no such fork.
func (r *Relation) ForkSize(fork source.Fork) (int64, error) {
	if fork == source.MainFork || !r.HasStorage() {
		return r.Size()
	}
	at, err := r.locator()
	if err != nil {
		return 0, err
	}
	at.Fork = fork
	size, err := r.db.cluster.Source.RelationSize(at)
	if source.IsMissing(err) {
		return 0, nil
	}
	return size, r.named(err)
}

// SequenceValue returns a sequence's last value, and whether nextval has given it out.
func (r *Relation) SequenceValue() (last int64, called bool, err error) {
	if r.Kind != Sequence {
		return 0, false, sqlstate.Errorf(sqlstate.WrongObjectType, "%q is not a sequence", r.Name)
	}
	if err := r.CheckScannable(); err != nil {
		return 0, false, err
	}
	table, err := r.openAsCatalog()
	if err != nil {
		return 0, false, err
	}
	found := false
	err = table.scan(func(state *row) error {
		// Reading the third column proves that the tuple holds the first.
		called = state.Bool("is_called")
		if state.Err() == nil && !state.IsNull("last_value") {
			last, found = int64(binary.LittleEndian.Uint64(state.tuple[state.tuple.DataOffset():])), true
		}
		return nil
	})
	if err == nil && !found {
		err = table.pages.Damage(0, sqlstate.Corrupt("the sequence has no row"))
	}
	return last, called, err
}
