package walindex

import (
	"encoding/binary"
	"maps"
	"math"
	"slices"
)

// encode returns the part that has been read, in bytes that are valid until the next.
func (b *builder) encode() []byte {
	b.closeMark()
	b.closeOutcomes()
	for _, first := range slices.Sorted(maps.Keys(b.outcomes)) {
		b.sections[outcomesSection] = le.AppendUint64(le.AppendUint32(b.sections[outcomesSection], first), b.outcomes[first])
	}
	for _, id := range slices.SortedFunc(maps.Keys(b.forks), forkID.compare) {
		b.encodeFork(b.forks[id])
	}
	b.encodeFork(&notes{})
	b.sections[pagesSection] = appendWords(b.sections[pagesSection], math.MaxUint32, uint32(len(b.sections[wordsSection])/wordSize))
	for i, section := range b.sections {
		b.Sizes[i] = uint32(len(section))
	}
	b.encoded, _ = binary.Append(b.encoded[:0], le, &b.header) // Its size is fixed.
	for _, section := range b.sections {
		b.encoded = append(b.encoded, section...)
	}
	return b.encoded
}

func (b *builder) encodeFork(n *notes) {
	pages, words := b.sections[pagesSection], b.sections[wordsSection]
	fork := uint32(n.id.fork)
	if n.addsRows {
		fork |= 1 << 8
	}
	file := n.id.file
	b.sections[forksSection] = appendWords(b.sections[forksSection], file.Tablespace, file.Database, file.Number, fork, uint32(n.kinds), uint32(len(pages)/pageSize))
	last, isWide := uint64(math.MaxUint64), n.id.isWide()
	for _, change := range b.sortByBlock(n.changes) {
		if block := change >> 32; block != last {
			pages, last = le.AppendUint64(pages, uint64(len(words)/wordSize)<<32|block), block
		}
		if isWide {
			wide := b.wide[uint32(change)]
			words = appendWords(words, uint32(wide>>32), uint32(wide))
		} else {
			words = le.AppendUint32(words, uint32(change))
		}
	}
	b.sections[pagesSection], b.sections[wordsSection] = pages, words
}

// sortByBlock sorts changes that are in the WAL's order. That is also the order of their
// lower halves, so a stable radix sort of the upper ones will do. The result is valid until the next call.
func (b *builder) sortByBlock(changes []uint64) []uint64 {
	const digitBits, fewChanges = 11, 256
	if len(changes) < fewChanges {
		slices.Sort(changes)
		return changes
	}
	if slices.IsSorted(changes) {
		return changes
	}
	lowest, highest := slices.Min(changes)>>32, slices.Max(changes)>>32
	b.scratch = slices.Grow(b.scratch[:0], len(changes))
	from, to := changes, b.scratch[:len(changes)]
	for shift := 0; (highest-lowest)>>shift != 0; shift += digitBits {
		digit := func(change uint64) uint64 { return (change>>32 - lowest) >> shift % (1 << digitBits) }
		var places [1 << digitBits]uint32
		for _, change := range from {
			places[digit(change)]++
		}
		total := uint32(0)
		for i, count := range places {
			places[i], total = total, total+count
		}
		for _, change := range from {
			place := &places[digit(change)]
			to[*place] = change
			*place++
		}
		from, to = to, from
	}
	return from
}
