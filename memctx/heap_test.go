package memctx

import (
	"errors"
	"math"
	"runtime"
	"runtime/debug"
	"sync"
	"testing"
)

const heapTestLimit = 32 << 20

func TestGrowCountsWhileReachable(t *testing.T) {
	p := NewPool(WithLimit(heapTestLimit))
	mem := p.NewContext("test", Bump)
	defer mem.Delete()
	held, err := Grow(p, []int64{7}, 3<<20)
	if err != nil || len(held) != 1 || held[0] != 7 || cap(held) <= 3<<20 {
		t.Fatalf("got %d of %d elements, and %v", len(held), cap(held), err)
	}
	if same, err := Grow(p, []byte("a"), 16<<20); !errors.Is(err, ErrLimit) || string(same) != "a" {
		t.Errorf("a second slice gave %q and %v", same, err)
	}
	if _, err := mem.Alloc(16 << 20); !errors.Is(err, ErrLimit) {
		t.Errorf("a block beside the slice gave %v", err)
	}
	runtime.KeepAlive(held)
	if _, err := mem.Alloc(heapTestLimit); err != nil {
		t.Errorf("the dead slice still counts: %v", err)
	}
}

func TestGrowRefusesBeforeAllocating(t *testing.T) {
	p := NewPool(WithLimit(heapTestLimit))
	if _, err := Grow(p, []int64(nil), 1<<50); !errors.Is(err, ErrLimit) || p.Stats().Charged() != 0 {
		t.Errorf("got %v, with %d bytes charged", err, p.Stats().Charged())
	}
}

func TestGrowLeavesSpareRoom(t *testing.T) {
	p := NewPool()
	var text []byte
	for len(text) < 8<<20 {
		grown, err := Grow(p, text, 1)
		if err != nil {
			t.Fatal(err)
		}
		text = grown
		text = append(text, make([]byte, SpareBytes)...)
		if len(grown) > SmallBytes && cap(text) != cap(grown) {
			t.Fatalf("the runtime moved a slice of %d bytes", len(grown))
		}
	}
	if charged := p.Stats().Charged(); charged < int64(cap(text)) || charged > 4*int64(cap(text)) {
		t.Errorf("%d bytes were charged for %d", charged, cap(text))
	}
}

func TestChargeCountsUntilReleased(t *testing.T) {
	p := NewPool(WithLimit(heapTestLimit))
	first, err := p.Charge(heapTestLimit)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := p.Charge(heapTestLimit); !errors.Is(err, ErrLimit) {
		t.Errorf("a second charge gave %v", err)
	}
	first.Release()
	var workers sync.WaitGroup
	for range 4 {
		workers.Go(func() {
			for range 10 {
				charge, err := p.Charge(heapTestLimit / 4)
				if err != nil {
					t.Error(err)
				}
				charge.Release()
			}
		})
	}
	workers.Wait()
}

func TestSteerCollector(t *testing.T) {
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(math.MaxInt64))
	for _, steers := range []bool{false, true} {
		p := NewPool(WithLimit(heapTestLimit))
		if steers {
			p.SteerCollector()
		}
		charge, err := p.Charge(heapTestLimit)
		if limit := debug.SetMemoryLimit(-1); err != nil || (limit != math.MaxInt64) != steers {
			t.Errorf("steering %t: the soft limit is %d, with %v", steers, limit, err)
		}
		charge.Release()
		mem := p.NewContext("test", Bump)
		if _, err := mem.Alloc(heapTestLimit); err != nil || debug.SetMemoryLimit(-1) != math.MaxInt64 {
			t.Errorf("steering %t: the soft limit stays, with %v", steers, err)
		}
		mem.Delete()
	}
}
