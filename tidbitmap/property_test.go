package tidbitmap_test

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"github.com/pgsift/pgsift/memctx"
	"github.com/pgsift/pgsift/tid"
	"github.com/pgsift/pgsift/tidbitmap"
)

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

// generate returns a batch whose shape reaches short lists, long lists and grids of every width.
func generate(random *rand.Rand) []tid.TID {
	first := pick[uint32](random, 0, 0, 0, 250, 8100, 1<<24-100, math.MaxUint32-599)
	blocks := pick[uint32](random, 1, 3, 40, 600, 600)
	tids := make([]tid.TID, random.IntN(pick(random, 3, 40, 400, 4000)))
	if random.IntN(10) == 0 {
		first, blocks = 0, pick[uint32](random, 20_000, math.MaxUint32)
		tids = tids[:min(len(tids), 300)]
	}
	highest := pick(random, 1, 31, 32, 64, 107, 255, tidbitmap.MaxOffset)
	for i := range tids {
		tids[i] = tid.New(first+random.Uint32N(blocks), uint16(1+random.IntN(highest)))
	}
	if random.IntN(2) == 0 {
		slices.Sort(tids)
	}
	return tids
}

// subject is a bitmap with the model of what it should hold.
type subject struct {
	*tidbitmap.Bitmap
	want    model
	mayLose bool
}

func newSubject(mem *memctx.Context, budget int64) *subject {
	return &subject{tidbitmap.New(mem, budget), model{}, budget != roomy}
}

func (s *subject) addRandom(random *rand.Rand) error {
	tids, recheck := generate(random), random.IntN(4) == 0
	var err error
	switch random.IntN(6) {
	case 0:
		for _, t := range tids[:min(len(tids), 50)] {
			err = errors.Join(err, s.AddPage(t.Block()))
			s.want[t.Block()] = lossyPage
		}
		return err
	case 1:
		for i := 0; i < len(tids) && err == nil; i++ {
			err = s.Add(tids[i], recheck)
		}
	default:
		err = s.AddBatch(tids, recheck)
	}
	for _, t := range tids {
		s.want.add(t, recheck)
	}
	return err
}

// check also adopts the bitmap's lossy pages, on which the next intersection depends.
func (s *subject) check(t *testing.T, random *rand.Rand) {
	t.Helper()
	got := readWith(t, s.Bitmap, pick(random, 1, 2, 7, 300), pick(random, tidbitmap.MaxOffset, 400, 5000))
	checkMatch(t, got, s.want, s.mayLose)
	s.want = got
}

// learn adopts the lossy pages from a copy, which leaves the bitmap itself unsorted.
func (s *subject) learn(t *testing.T, scratch *tidbitmap.Bitmap) {
	t.Helper()
	scratch.Reset()
	must(t, scratch.Union(s.Bitmap))
	got := read(t, scratch)
	checkMatch(t, got, s.want, s.mayLose)
	s.want = got
}

func TestRandomOperationsMatchTheModel(t *testing.T) {
	for seed := range uint64(200) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			random, mem := rand.New(rand.NewPCG(seed, 1)), newContext(t)
			scratch := tidbitmap.New(mem, roomy)
			var subjects [3]*subject
			for i := range subjects {
				subjects[i] = newSubject(mem, pick[int64](random, roomy, roomy, roomy, 0, 4<<10, 16<<10))
			}
			for range 60 {
				s, other := pick(random, subjects[:]...), pick(random, subjects[:]...)
				switch choice := random.IntN(20); {
				case choice < 12:
					must(t, s.addRandom(random))
				case choice < 14:
					other.learn(t, scratch)
					must(t, s.Union(other.Bitmap))
					s.want.union(other.want)
				case choice < 17:
					s.learn(t, scratch)
					other.learn(t, scratch)
					must(t, s.Intersect(other.Bitmap))
					s.want.intersect(other.want)
				case choice < 19:
					s.check(t, random)
				default:
					s.Reset()
					clear(s.want)
				}
			}
			for _, s := range subjects {
				s.check(t, random)
			}
		})
	}
}

func TestPartitionsTogetherEqualTheWhole(t *testing.T) {
	for seed := range uint64(40) {
		random, mem := rand.New(rand.NewPCG(seed, 2)), newContext(t)
		sources, want := []*subject{newSubject(mem, roomy), newSubject(mem, roomy)}, model{}
		for _, source := range sources {
			for range 8 {
				must(t, source.addRandom(random))
			}
			want.union(source.want)
		}
		shares := make([]*tidbitmap.Bitmap, pick(random, 1, 2, 3, 8))
		var workers sync.WaitGroup
		for part := range shares {
			workers.Go(func() {
				shares[part] = tidbitmap.New(mem.NewChild("share", memctx.Bump), roomy)
				for _, source := range sources {
					if err := shares[part].UnionPartition(source.Bitmap, part, len(shares)); err != nil {
						t.Error(err)
					}
				}
			})
		}
		workers.Wait()
		got, owners := model{}, map[uint32]int{}
		for part, share := range shares {
			pages := read(t, share)
			for block := range pages {
				if owner, seen := owners[block/256]; seen && owner != part {
					t.Fatalf("seed %d: the run of block %d is in shares %d and %d", seed, block, owner, part)
				}
				owners[block/256] = part
			}
			maps.Copy(got, pages)
		}
		checkMatch(t, got, want, false)
	}
}

func TestFailureAtThePoolCapLosesAndLeaksNothing(t *testing.T) {
	for seed := range uint64(60) {
		random := rand.New(rand.NewPCG(seed, 3))
		pool := memctx.NewPool(memctx.WithLimit(random.Int64N(80 << 10)))
		mem := pool.NewContext("capped", pick(random, memctx.Bump, memctx.General))
		s, other := newSubject(mem, pick[int64](random, roomy, 16<<10)), newSubject(newContext(t), roomy)
		var before model
		var err error
		for err == nil {
			before = maps.Clone(s.want)
			if random.IntN(3) > 0 {
				err = s.addRandom(random)
				continue
			}
			must(t, other.addRandom(random))
			err = s.Union(other.Bitmap)
			s.want.union(other.want)
		}
		if !errors.Is(err, memctx.ErrLimit) {
			t.Fatalf("seed %d: got %v", seed, err)
		}
		got := read(t, s.Bitmap)
		for block, page := range before {
			both := model{block: got[block]}
			both.union(model{block: page})
			if both[block] != got[block] {
				t.Fatalf("seed %d: block %d went from %+v to %+v", seed, block, page, got[block])
			}
		}
		pool.SetLimit(roomy)
		s.Reset()
		clear(s.want)
		must(t, s.addRandom(random))
		s.check(t, random)
		mem.Delete()
		if pool.Stats().Used() != 0 {
			t.Fatalf("seed %d: %d bytes leaked", seed, pool.Stats().Used())
		}
	}
}
