package tidstore

import (
	"math/rand/v2"
	"testing"

	"github.com/pgsift/pgsift/memctx"
	"github.com/pgsift/pgsift/tid"
)

// shape is an input whose blocks take their offsets from rows, in turn. bench/tidbench compares with the peers.
type shape struct {
	name   string
	blocks uint32
	rows   [4096][]uint16
}

func newShape(name string, blocks uint32, has func(offset uint16) bool) *shape {
	s := &shape{name: name, blocks: blocks}
	for i := range s.rows {
		for offset := uint16(1); offset <= 107; offset++ {
			if has(offset) {
				s.rows[i] = append(s.rows[i], offset)
			}
		}
	}
	return s
}

func (s *shape) load(b *testing.B, mem *memctx.Context) *Store {
	mem.Reset()
	builder := NewBuilder(mem)
	for block := range s.blocks {
		if err := builder.Set(block, s.rows[block%uint32(len(s.rows))]); err != nil {
			b.Fatal(err)
		}
	}
	return finish(b, builder)
}

func BenchmarkStore(b *testing.B) {
	random := rand.New(rand.NewPCG(1, 0))
	for _, s := range []*shape{
		newShape("one", 10_000_000, func(offset uint16) bool { return offset == 2 }),
		newShape("twenty", 1_000_000, func(offset uint16) bool { return offset <= 40 && offset%2 == 0 }),
		newShape("hundredth", 2_000_000, func(uint16) bool { return random.IntN(100) == 0 }),
		newShape("tenth", 1_000_000, func(uint16) bool { return random.IntN(10) == 0 }),
	} {
		mem := newContext(b)
		b.Run(s.name+"/load", func(b *testing.B) {
			for b.Loop() {
				s.load(b, mem)
			}
		})
		b.Run(s.name+"/iterate", func(b *testing.B) {
			for store := s.load(b, mem); b.Loop(); {
				for batch := range store.Batches() {
					_ = batch
				}
			}
		})
		b.Run(s.name+"/probe-1M", func(b *testing.B) {
			tids, found := make([]tid.TID, 1_000_000), make([]bool, 1_000_000)
			for i := range tids {
				tids[i] = tid.New(random.Uint32N(s.blocks), uint16(1+random.IntN(64)))
			}
			for store := s.load(b, mem); b.Loop(); {
				store.ContainsEach(tids, found)
			}
		})
	}
}
