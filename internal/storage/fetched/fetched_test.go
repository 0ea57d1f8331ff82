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
	return m, open(t, NewDemand(t.Context()), m, Options{})
}

func open(t *testing.T, demand *Demand, tree repository.Tree, options Options) source.File {
	options.Temp = spill.NewFolder(t.TempDir())
	files := Backup(demand, tree, options)
	t.Cleanup(func() {
		if err := files.Close(); err != nil {
			t.Error(err)
		}
	})
	pages, err := files.Open("base/1/16384")
	if err != nil {
		t.Fatal(err)
	}
	return pages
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

// stalled is a model whose fetches wait until they are let through.
type stalled struct {
	*model
	started, through chan struct{}
}

func (s stalled) Open(context.Context, string) (repository.File, error) { return s, nil }

func (s stalled) Fetch(ctx context.Context, spans []repository.Span, put func(int64, []byte) error) error {
	s.started <- struct{}{}
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-s.through:
		return s.model.Fetch(ctx, spans, put)
	}
}

func TestAFetchStopsWhenEveryStatementIsCancelled(t *testing.T) {
	s := stalled{&model{data: make([]byte, 64*page.Size), badOffset: -1}, make(chan struct{}, 16), make(chan struct{})}
	demand := NewDemand(t.Context())
	pages := open(t, demand, s, Options{})
	read := func(block uint32) chan error {
		result := make(chan error)
		go func() { result <- pages.Check(block) }()
		<-s.started
		return result
	}
	first, cancelFirst := context.WithCancel(t.Context())
	second, cancelSecond := context.WithCancel(t.Context())
	leaveFirst, leaveSecond := demand.Attend(first), demand.Attend(second)

	result := read(0)
	cancelFirst()
	leaveFirst()
	s.through <- struct{}{}
	if err := <-result; err != nil {
		t.Errorf("with one statement left, a fetch gave %v", err)
	}
	result = read(32)
	cancelSecond()
	if err := <-result; !errors.Is(err, context.Canceled) {
		t.Errorf("with none left, a fetch gave %v", err)
	}
	leaveSecond()
	close(s.through)
	if err := pages.Check(32); err != nil {
		t.Errorf("the next statement's fetch gave %v", err)
	}
}

func TestProgressForeseesTheBytesOfASparseScan(t *testing.T) {
	const blocks, stride, taken = 8192, 256, 64
	var totals []int64
	var isOpen bool
	m := &model{data: make([]byte, blocks*page.Size), badOffset: -1}
	f := open(t, NewDemand(t.Context()), m, Options{Progress: func(_ string, done, total int64) {
		isOpen = done != total
		if isOpen && total > 0 {
			totals = append(totals, total)
		}
	}}).Pager.(*file)
	for first := uint32(stride - taken); first < blocks; first += stride {
		if err := f.await(first, first+taken, func() (uint32, uint32) { return first, first + taken }); err != nil {
			t.Fatal(err)
		}
	}
	if want := m.bytes.Load(); len(totals) == 0 || totals[0] != want || isOpen {
		t.Errorf("the totals were %v, not %d, or the task did not end", totals, want)
	}
}
