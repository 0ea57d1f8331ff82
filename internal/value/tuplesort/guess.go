package tuplesort

import (
	"bytes"
	"encoding/binary"
	"hash/maphash"

	"github.com/pgsift/pgsift/memctx"
)

// A locale's comparison is a slow call into C, so its text is first radix sorted by the
// library's sort keys. That order is only a guess. The merge sort that follows takes one
// comparison a row to confirm it, and mends it wherever it is wrong.

const (
	// minGuessed rows take fewer calls for their keys than for their comparisons.
	minGuessed = 64
	// Keys cost by the character, so they cover firstWindow characters, and then
	// windowGrowth times as many for the rows that tie, up to lastWindow.
	firstWindow  = 8
	windowGrowth = 4
	lastWindow   = 128
	// guessOverhead is the usual size of a guess.
	guessOverhead = 32
	// recentKeys is how many keys are remembered, so that a column of few values needs few.
	recentKeys = 512
)

// A guess stands in for a row: it holds the row's address, the key's length, whether
// the key covers the whole text, and the key.
const (
	guessLengthAt = 8
	guessWholeAt  = 10
	guessKeyAt    = 11
	// maxGuessKey bounds the key, and with it the recursion.
	maxGuessKey = 1024
)

func guessedRow(guess address) address {
	return address(binary.LittleEndian.Uint64(guess.bytes(guessLengthAt)))
}

func guessedKey(guess address) []byte {
	length := binary.LittleEndian.Uint16(guess.bytes(guessKeyAt)[guessLengthAt:])
	return guess.bytes(guessKeyAt + int(length))[guessKeyAt:]
}

// guesser makes guesses, which last until the outermost guessOrder ends.
type guesser struct {
	mem    *memctx.Context
	seed   maphash.Seed
	recent []recentKey
	buffer []byte
}

type recentKey struct {
	text, guess []byte
}

func (g *guesser) close() {
	if g.mem != nil {
		g.mem.Delete()
	}
}

func (g *guesser) guess(row address, key *sortKey, text []byte, window int) (address, error) {
	recent := &g.recent[maphash.Bytes(g.seed, text)%recentKeys]
	if recent.guess != nil && bytes.Equal(recent.text, text) {
		g.buffer = append(g.buffer[:0], recent.guess...)
	} else {
		var whole bool
		g.buffer, whole = key.locale.AppendRoughKey(append(g.buffer[:0], make([]byte, guessKeyAt)...), text, window)
		g.buffer = g.buffer[:min(len(g.buffer), guessKeyAt+maxGuessKey)]
		binary.LittleEndian.PutUint16(g.buffer[guessLengthAt:], uint16(len(g.buffer)-guessKeyAt))
		if whole {
			g.buffer[guessWholeAt] = 1
		}
	}
	binary.LittleEndian.PutUint64(g.buffer, uint64(row))
	guess, err := g.mem.Clone(g.buffer)
	*recent = recentKey{text, guess}
	return addressOf(guess), err
}

// guessOrder puts entries, of which none is NULL, in what is very likely the order of the one key.
func (s *sorting) guessOrder(entries []entry, keys []sortKey, window int) {
	g, key := &s.guesser, &keys[0]
	if g.mem == nil {
		*g = guesser{mem: s.mem.NewChild("sort guesses", memctx.Bump), seed: maphash.MakeSeed(), recent: make([]recentKey, recentKeys)}
	}
	if window == firstWindow {
		defer g.mem.Reset()
	}
	clear(g.recent)
	textOf := func(e entry) []byte {
		if key.padded {
			return paddedScheme.significant(key.field.Bytes(s.row(e.row)))
		}
		return key.field.Bytes(s.row(e.row))
	}
	shared := textOf(entries[0])
	for i := 1; i < len(entries) && len(shared) > 0; i++ {
		shared = sharedStart(shared, textOf(entries[i]))
	}
	// What all share is skipped, up to a byte that is a whole character in every encoding.
	skipped := len(shared)
	for skipped > 0 && shared[skipped-1] >= 0x80 {
		skipped--
	}
	for i, e := range entries {
		if s.interrupted(1) {
			return
		}
		if entries[i].row, s.err = g.guess(e.row, key, textOf(e)[skipped:], window); s.err != nil {
			return
		}
	}
	s.byGuesses(entries, keys, window, 0)
}

// byGuesses sorts guesses whose keys share skipped bytes, and turns them back into rows.
func (s *sorting) byGuesses(entries []entry, keys []sortKey, window, skipped int) {
	for i, e := range entries {
		entries[i].prefix = bytesPrefix(guessedKey(e.row)[skipped:]) ^ keys[0].flip
	}
	s.radix(entries, s.scratch[:len(entries)], true, s.counts)
	for len(entries) > 0 && s.err == nil {
		n := 1
		for n < len(entries) && entries[n].prefix == entries[0].prefix {
			n++
		}
		if n > 1 && (entries[0].prefix^keys[0].flip)&inexact != 0 {
			s.byGuesses(entries[:n], keys, window, skipped+prefixBytes)
		} else {
			s.settleGuesses(entries[:n], keys, window)
		}
		entries = entries[n:]
	}
}

// settleGuesses turns guesses with equal keys back into rows, in order.
func (s *sorting) settleGuesses(entries []entry, keys []sortKey, window int) {
	whole := true
	for i, e := range entries {
		whole = whole && e.row.bytes(guessKeyAt)[guessWholeAt] != 0
		entries[i] = entry{startsGroup, guessedRow(e.row)}
	}
	if !whole && len(entries) >= minGuessed && window < lastWindow {
		s.guessOrder(entries, keys, window*windowGrowth)
	} else {
		s.mergeSort(entries, keys)
	}
}
