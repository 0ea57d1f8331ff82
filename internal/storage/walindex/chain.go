package walindex

import (
	"sync"
	"sync/atomic"

	"github.com/pgsift/pgsift/internal/format/walrecord"
	"github.com/pgsift/pgsift/internal/storage/source"
	"github.com/pgsift/pgsift/internal/storage/wal"
)

// Chain joins parts, from one record on, as far as it is asked to and the records follow each other.
// Wherever no part fits, a wal.Reader carries on, so it alone says how the WAL ends. It is safe for many goroutines.
type Chain struct {
	store *Store
	// latest is the longest Index so far.
	latest atomic.Pointer[Index]

	mu    sync.Mutex
	parts []*part
	// next is where the next record starts, and previous where the last one did, or 0 if that is not known.
	from, next, previous walrecord.LSN
	// broken is the reader that found no next record, once there is one.
	broken *wal.Reader
	end    wal.End
	// resumed is what lies beyond that, once it has been looked for.
	resumed *Resumption
}

// From returns the Chain whose first record starts at a position.
func (s *Store) From(first walrecord.LSN) *Chain {
	c := &Chain{store: s, from: first, next: first}
	c.publish()
	return c
}

func (c *Chain) publish() { c.latest.Store(newIndex(c.store, c.parts, c.from, c.next)) }

// Index returns what has been joined so far.
func (c *Chain) Index() *Index { return c.latest.Load() }

// Beyond returns an Index that goes further than a position, if the WAL does. Otherwise End says why not.
func (c *Chain) Beyond(at walrecord.LSN) (*Index, error) {
	if x := c.Index(); x.To > at {
		return x, nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for c.next <= at && c.broken == nil {
		if err := c.advance(); err != nil {
			return c.Index(), err
		}
	}
	return c.Index(), nil
}

func (c *Chain) advance() error {
	s := c.store
	at := s.strideOf(c.next)
	s.startAfter(at)
	if c.previous == 0 && s.log.EndBefore(c.next) != at {
		at = c.next
	}
	get, _ := s.partFrom(at)
	p := get()
	if p == nil || !c.leadsTo(p) {
		var err error
		p, err = c.readOn()
		if p == nil {
			s.rest()
			return err
		}
	}
	c.parts, c.next, c.previous = append(c.parts, p), p.To, p.Last
	c.publish()
	if s.options.Progress != nil && c.next/maxStride != p.First/maxStride {
		s.options.Progress(int64(c.next - c.from))
	}
	return nil
}

func (c *Chain) leadsTo(p *part) bool {
	log := c.store.log
	return log.EndBefore(p.First) == log.EndBefore(c.next) && (c.previous == 0 || p.Link == c.previous)
}

// readOn returns a part of the records that follow, or nil if there are none. An error after the first comes up again next time.
func (c *Chain) readOn() (p *part, err error) {
	reader := c.store.kept.NewReader(c.next, c.previous)
	err = c.store.withBuilder(func(b *builder) error {
		err := c.store.read(b, reader)
		if b.First != 0 {
			p, err = c.store.copyPart(b.encode())
		}
		return err
	})
	if p == nil && err == nil {
		c.broken, c.end = reader, reader.End()
	}
	return p, err
}

// End says why the Chain goes no further, once Beyond has found that it does not.
func (c *Chain) End() wal.End {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.end
}

// Resumption is what lies beyond the end of a Chain.
type Resumption struct {
	// At is where the next sound record starts, or 0 if there is none.
	At walrecord.LSN
	// End is the Chain's, with any sign of a loss that the search came across.
	End wal.End
}

// Resume is for a Chain that has reached its End.
func (c *Chain) Resume() (Resumption, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.resumed != nil {
		return *c.resumed, nil
	}
	var found Resumption
	err := source.Guard(func() (err error) {
		found.At, err = c.broken.Resume()
		return err
	})
	found.End = c.broken.End()
	if err == nil {
		c.resumed = &found
	}
	return found, err
}

// HasGrown reports whether a record has been written at the Chain's End since it was found.
func (c *Chain) HasGrown() (hasGrown bool, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	err = source.Guard(func() error {
		r, err := c.store.kept.NewReader(c.next, c.previous).Next()
		hasGrown = r != nil
		return err
	})
	return hasGrown, err
}

// All returns the Index of all the WAL that is at hand, with its Gaps and its End. It is empty if there is none.
// enough is shown each new stretch, from a position on. The Index goes no further once that is true, and its End is then zero.
func (s *Store) All(enough func(x *Index, from walrecord.LSN) (bool, error)) (*Index, error) {
	var gaps []wal.Gap
	var first walrecord.LSN
	seeker := s.kept.NewReader(0, 0)
	err := source.Guard(func() (err error) {
		first, err = seeker.SeekFirst(0, func(gap wal.Gap) { gaps = append(gaps, gap) })
		return err
	})
	c, found := s.From(first), Resumption{At: first, End: seeker.End()}
	for err == nil && found.At != 0 {
		c.next, c.previous, c.broken, c.resumed = found.At, 0, nil, nil
		var isEnough bool
		isEnough, err = c.extendUntil(enough)
		if isEnough || err != nil {
			found = Resumption{}
			break
		}
		found, err = c.Resume()
		if found.At != 0 {
			gaps = append(gaps, wal.Gap{From: found.End.At, To: found.At, Reason: found.End.Reason})
		}
	}
	if err != nil {
		return nil, err
	}
	x := c.Index()
	x.Gaps, x.End = gaps, found.End
	return x, nil
}

func (c *Chain) extendUntil(enough func(x *Index, from walrecord.LSN) (bool, error)) (isEnough bool, err error) {
	err = source.Guard(func() error {
		for !isEnough {
			from := c.next
			x, err := c.Beyond(from)
			if err != nil || c.broken != nil {
				return err
			}
			if isEnough, err = enough(x, from); err != nil {
				return err
			}
		}
		return nil
	})
	return isEnough, err
}
