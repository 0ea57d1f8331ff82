package fetched

import (
	"bytes"
	"context"
	"errors"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/pgsift/pgsift/internal/format/page"
	"github.com/pgsift/pgsift/internal/storage/repository"
	"github.com/pgsift/pgsift/internal/storage/source"
	"github.com/pgsift/pgsift/internal/value/spill"
)

var errDamaged = errors.New("the page is damaged")

// model is a Tree whose every name is one file. Its page at badOffset cannot be fetched.
type model struct {
	repository.Tree
	data           []byte
	badOffset      int64
	fetches, bytes atomic.Int64
}

func (*model) Path(name string) string { return name }
func (*model) Close() error            { return nil }
func (m *model) Size() int64           { return int64(len(m.data)) }

func (m *model) Open(context.Context, string) (repository.File, error) { return m, nil }

func (m *model) Fetch(_ context.Context, spans []repository.Span, put func(int64, []byte) error) error {
	m.fetches.Add(1)
	for i, span := range spans {
		if i > 0 && span.Offset < spans[i-1].End() {
			return errors.New("the spans do not ascend")
		}
		if span.Offset <= m.badOffset && m.badOffset < span.End() {
			return errDamaged
		}
		m.bytes.Add(span.Length)
		if err := put(span.Offset, m.data[span.Offset:span.End()]); err != nil {
			return err
		}
	}
	return nil
}

func openModel(t *testing.T, blocks int, badBlock int64) (*model, source.File) {
	m := &model{data: make([]byte, blocks*page.Size-100), badOffset: badBlock * page.Size}
	_, _ = rand.NewChaCha8([32]byte{}).Read(m.data) // It never fails.
	files := Backup(t.Context(), m, Options{Temp: spill.NewFolder(t.TempDir())})
	t.Cleanup(func() {
		if err := files.Close(); err != nil {
			t.Error(err)
		}
	})
	pages, err := files.Open("base/1/16384")
	if err != nil {
		t.Fatal(err)
	}
	return m, pages
}

func TestEachPageIsRightOrItsOwnError(t *testing.T) {
	const blocks, bad = 700, 301
	m, pages := openModel(t, blocks, bad)
	var readers sync.WaitGroup
	for seed := range uint64(4) {
		readers.Go(func() {
			random := rand.New(rand.NewPCG(seed, 0))
			for _, block := range random.Perm(blocks) {
				if first := random.Uint32N(blocks); random.IntN(20) == 0 {
					pages.Pager.ReadAhead(first, first+random.Uint32N(40))
				}
				err := pages.Check(uint32(block))
				start, end := block*page.Size, min((block+1)*page.Size, len(m.data))
				if block == bad && !errors.Is(err, errDamaged) || block != bad && (err != nil || !bytes.Equal(pages.Bytes[start:end], m.data[start:end])) {
					t.Errorf("block %d gave %v, or other bytes", block, err)
				}
			}
		})
	}
	readers.Wait()
}

func TestOnlyWhatIsNeededIsFetched(t *testing.T) {
	const blocks = 4000
	m, pages := openModel(t, blocks, -1)
	if err := pages.Check(1234); err != nil || m.bytes.Load() > firstWindow*page.Size {
		t.Errorf("one page took %d bytes (%v)", m.bytes.Load(), err)
	}
	for block := range uint32(blocks) {
		if err := pages.Check(block); err != nil {
			t.Fatal(err)
		}
	}
	if m.fetches.Load() > 40 || m.bytes.Load() != m.Size() {
		t.Errorf("a walk took %d fetches and %d of %d bytes", m.fetches.Load(), m.bytes.Load(), m.Size())
	}
}
