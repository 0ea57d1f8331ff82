package radixtree

import (
	"bytes"
	"errors"
	"maps"
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/pgsift/pgsift/memctx"
)

// modelValue is a word if it has no bytes.
type modelValue struct {
	word  uint64
	bytes []byte
}

func (m modelValue) is(v Value) bool {
	if m.bytes == nil {
		return v.IsWord() && v.Word() == m.word
	}
	return !v.IsWord() && bytes.Equal(v.Bytes(), m.bytes)
}

type modelled struct {
	*testing.T
	mem    *memctx.Context
	tree   *Tree
	model  map[uint64]modelValue
	random *rand.Rand
}

func newModelled(t *testing.T, options ...memctx.Option) *modelled {
	mem := memctx.NewPool(options...).NewContext("test", memctx.General)
	t.Cleanup(mem.Delete)
	return &modelled{t, mem, New(mem), map[uint64]modelValue{}, rand.New(rand.NewPCG(1, 2))}
}

func (m *modelled) set(key uint64) (err error) {
	value := modelValue{word: m.random.Uint64() >> (1 + m.random.IntN(64))}
	if m.random.IntN(2) == 0 {
		err = m.tree.SetWord(key, value.word)
	} else {
		value.bytes = bytes.Repeat([]byte{byte(value.word)}, 1+m.random.IntN(100))
		err = m.tree.SetBytes(key, value.bytes)
	}
	if err == nil {
		m.model[key] = value
	}
	return err
}

func (m *modelled) check() {
	m.Helper()
	keys := slices.Sorted(maps.Keys(m.model))
	var walked, probes []uint64
	for key, value := range m.tree.All() {
		walked = append(walked, key)
		if !m.model[key].is(value) {
			m.Fatalf("key %#x has the wrong value", key)
		}
		probes = append(probes, key, key+1, key^1<<m.random.IntN(64))
	}
	if !slices.Equal(walked, keys) {
		m.Fatalf("walked %d keys, want %d", len(walked), len(keys))
	}
	probes = append(probes, 0, math.MaxUint64)
	for range 2 {
		for _, key := range probes {
			value := m.tree.Get(key)
			if want, present := m.model[key]; present != (value != 0) || present && !want.is(value) {
				m.Fatalf("key %#x gives %#x", key, value)
			}
			if quick, ok := m.tree.Peek(key); ok && quick != value {
				m.Fatalf("key %#x gives %#x at a peek, and %#x in full", key, quick, value)
			}
		}
		m.tree.Flatten()
	}
	if len(keys) > 0 && int(m.tree.shift) != (bits.Len64(keys[len(keys)-1]|1)-1)/8*8 {
		m.Fatalf("the root's digit is at bit %d, for keys up to %#x", m.tree.shift, keys[len(keys)-1])
	}
}

func TestAgainstAMap(t *testing.T) {
	// The bits that a key may have set the nodes' sizes, at each level.
	for _, mask := range []uint64{0x3, 0xF, 0x3F, 0xFF, 0x1FFF, 0xFF01, 0x1F000F, 0xFF00_0000_0000_0003, math.MaxUint64} {
		m := newModelled(t)
		for range 3 {
			for i := range 1500 {
				if err := m.set(m.random.Uint64() & mask >> (m.random.IntN(8) / 7 * m.random.IntN(64))); err != nil {
					t.Fatal(err)
				}
				if i&(i-1) == 0 {
					m.check()
				}
			}
			keys := slices.Sorted(maps.Keys(m.model))
			m.random.Shuffle(len(keys), func(i, j int) { keys[i], keys[j] = keys[j], keys[i] })
			for left, key := range slices.Backward(keys) {
				m.tree.Delete(key)
				m.tree.Delete(key)
				delete(m.model, key)
				if left < 64 || left%100 == 0 {
					m.check()
				}
			}
			if m.tree.root != 0 {
				t.Fatalf("mask %#x: an empty tree has a node", mask)
			}
		}
	}
}

func TestAscendingRunsWithGaps(t *testing.T) {
	m := newModelled(t)
	for key := range uint64(5000) {
		if key%1000 < 770 && m.set(key) != nil {
			t.Fatal("a key was refused")
		}
		if key%1024 == 512 {
			m.tree.Delete(key)
			delete(m.model, key)
			m.check()
		}
	}
	m.check()
}

func TestReplacingValuesDoesNotLeak(t *testing.T) {
	m := newModelled(t)
	for i := range 100_000 {
		if err := m.set(uint64(i % 10)); err != nil {
			t.Fatal(err)
		}
	}
	m.check()
	if m.mem.Bytes() > 64<<10 {
		t.Errorf("10 keys take %d bytes", m.mem.Bytes())
	}
}

func TestFailuresLeaveTheTreeAsItWas(t *testing.T) {
	for limit := int64(0); limit < 160<<10; limit += 8 << 10 {
		m := newModelled(t, memctx.WithLimit(limit))
		for failures := 0; failures < 50; {
			if err := m.set(m.random.Uint64() >> m.random.IntN(64)); errors.Is(err, memctx.ErrLimit) {
				failures++
			}
		}
		m.check()
	}
	m := newModelled(t)
	if m.tree.SetWord(1, MaxWord+1) == nil || m.tree.SetBytes(1, nil) == nil || m.tree.SetBytes(1, make([]byte, MaxBytes+1)) == nil {
		t.Error("an impossible value was stored")
	}
	m.check()
}

func TestATreeIsEmptyOnceItsMemoryIsGone(t *testing.T) {
	m := newModelled(t)
	for key := range uint64(1000) {
		if err := m.set(key); err != nil {
			t.Fatal(err)
		}
	}
	for key := range m.tree.All() {
		m.mem.Reset()
		if key > 0 {
			t.Fatal("the walk went on")
		}
	}
	clear(m.model)
	m.check()
	if m.set(1) == nil {
		t.Error("a key was added")
	}
}
