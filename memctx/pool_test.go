package memctx

import (
	"errors"
	"os"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
)

const megabyte = 1 << 20

func TestBlockClassesAreTight(t *testing.T) {
	previousIndex, previousSize := -1, 0
	for n := 1; n <= maxBlockBytes; n = previousSize + 1 {
		index, size := classOfBlock(n)
		sameIndex, sameSize := classOfBlock(size)
		if index <= previousIndex || index >= blockClasses || sameIndex != index || sameSize != size ||
			size < n || size%os.Getpagesize() != 0 || size > max(n+n/4, n+os.Getpagesize(), minBlockBytes) {
			t.Fatalf("%d bytes get class %d of size %d, after class %d", n, index, size, previousIndex)
		}
		previousIndex, previousSize = index, size
	}
}

func TestLimitIsAnOutOfMemoryError(t *testing.T) {
	c := newRoot(t, General, WithLimit(2*megabyte))
	first := mustAlloc(t, c, 2*megabyte)
	_, err := c.Alloc(1)
	if !errors.Is(err, ErrLimit) || !sqlstate.Is(err, sqlstate.OutOfMemory) || sqlstate.From(err).Hint == "" {
		t.Fatalf("got %#v", err)
	}
	// The kept block is of another class, so it must make way.
	Free(c, first)
	mustAlloc(t, c, megabyte)
	if stats := c.pool.Stats(); stats.Held() != megabyte || stats.Trimmed() != 2*megabyte {
		t.Errorf("got %+v", stats)
	}
	c.pool.SetLimit(4 * megabyte)
	mustAlloc(t, c, 3*megabyte)
}

func TestLimitHoldsAcrossGoroutines(t *testing.T) {
	root := newRoot(t, Bump, WithLimit(8*megabyte))
	var workers sync.WaitGroup
	for range 4 {
		workers.Go(func() {
			c := root.NewChild("worker", Bump)
			var err error
			for err == nil {
				_, err = c.Alloc(1000)
			}
			if !errors.Is(err, ErrLimit) {
				t.Error(err)
			}
		})
	}
	workers.Wait()
	if got := root.PeakBytes(); got > 8*megabyte || got < 7*megabyte {
		t.Errorf("the peak was %d bytes", got)
	}
}

func TestRetention(t *testing.T) {
	c := newRoot(t, General, WithRetain(3*megabyte))
	cycle := func(size, blocks int) {
		for range blocks {
			mustAlloc(t, c, size)
		}
		c.Reset()
	}
	check := func(when string, held, hits, misses, trimmed int64) {
		t.Helper()
		if s := c.pool.Stats(); s.Held() != held*megabyte || s.Hits() != hits || s.Misses() != misses || s.Trimmed() != trimmed*megabyte {
			t.Errorf("%s: got %+v", when, s)
		}
	}
	cycle(megabyte, 4)
	check("past the retention", 3, 0, 4, 1)
	cycle(megabyte, 3)
	check("within it", 3, 3, 4, 1)
	cycle(4*megabyte, 1)
	check("a block too big to keep", 3, 3, 5, 5)
	cycle(2*megabyte, 1)
	cycle(2*megabyte, 1)
	check("a new size displaces the old", 3, 4, 6, 7)
	c.pool.SetRetain(0)
	check("lowered", 0, 4, 6, 10)
}

func TestEachBlockIsTrimmedWhenIdle(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newRoot(t, General)
		checkAfter := func(wait time.Duration, held int64) {
			t.Helper()
			time.Sleep(wait)
			synctest.Wait()
			if c.pool.Stats().Held() != held {
				t.Errorf("%d bytes are held, want %d", c.pool.Stats().Held(), held)
			}
		}
		for range 2 {
			Free(c, mustAlloc(t, c, megabyte))
			checkAfter(3*time.Second, megabyte)
			Free(c, mustAlloc(t, c, 2*megabyte))
			checkAfter(time.Second, 3*megabyte)
			checkAfter(2*time.Second, 2*megabyte)
			checkAfter(3*time.Second, 0)
		}
	})
}
