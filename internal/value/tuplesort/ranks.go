package tuplesort

import "slices"

// A text key often has few values, as a status or a category does. Only those are then compared under the locale, and each row is read once.

const (
	// fewestRanked entries make it worth the try, which ends at one value for each rowsPerValue, or at mostRankedBytes.
	fewestRanked    = 256
	rowsPerValue    = 8
	mostRankedBytes = 512 << 10
)

// byRanks sorts entries whose first keys are not NULL, if those have few values. It reports whether it did, and spoils the prefixes either way.
func (s *sorting) byRanks(entries []entry, keys []sortKey) bool {
	const bytesPerValue = 48
	numbers, size := map[string]uint64{}, 0
	var samples []entry
	for i, e := range entries {
		s.askAhead(entries, i)
		text := keys[0].field.Bytes(s.row(e.row))
		number, found := numbers[string(text)]
		if !found {
			size += bytesPerValue + len(text)
			if size > mostRankedBytes || len(samples) > len(entries)/rowsPerValue {
				return false
			}
			number = uint64(len(samples))
			numbers[string(text)], samples = number, append(samples, entry{number, e.row})
		}
		entries[i].prefix = number
		if s.interrupted(1) {
			return true
		}
	}
	compare := func(a, b entry) int { return s.compareRows(keys[:1], a.row, b.row) }
	slices.SortFunc(samples, compare)
	// Texts that differ may still be equal.
	ranks, rank := make([]uint64, len(samples)), uint64(0)
	for i, sample := range samples {
		if i > 0 && compare(samples[i-1], sample) != 0 {
			rank++
		}
		ranks[sample.prefix] = rank
	}
	for i, e := range entries {
		entries[i].prefix = ranks[e.prefix]
	}
	s.radix(entries, s.scratch[:len(entries)], true, s.counts)
	for start, end := firstTie(entries); start < end && len(keys) > 1; start, end = firstTie(entries) {
		s.byKeys(entries[start:end], keys[1:])
		entries = entries[end:]
	}
	return true
}
