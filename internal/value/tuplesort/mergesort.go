package tuplesort

// During a merge sort, an entry's prefix says whether its key equals that of the entry before.
// Equal rows then move as one group, so duplicates cost few calls to a slow comparison.
const (
	startsGroup = iota
	continuesGroup
)

// byComparison sorts by the first key's own comparison, and then its ties by the later keys.
func (s *sorting) byComparison(entries []entry, keys []sortKey) {
	for i := range entries {
		entries[i].prefix = startsGroup
	}
	s.mergeSort(entries, keys[:1])
	for len(keys) > 1 && len(entries) > 0 && s.err == nil {
		n := groupLength(entries)
		s.byKeys(entries[:n], keys[1:])
		entries = entries[n:]
	}
}

func groupLength(entries []entry) int {
	n := 1
	for n < len(entries) && entries[n].prefix == continuesGroup {
		n++
	}
	return n
}

func (s *sorting) mergeSort(entries []entry, keys []sortKey) {
	if len(entries) < 2 || s.interrupted(1) {
		return
	}
	left, right := entries[:len(entries)/2], entries[len(entries)/2:]
	s.mergeSort(left, keys)
	s.mergeSort(right, keys)
	// Input that is in order already needs only this comparison.
	switch result := s.compareRows(keys, left[len(left)-1].row, right[0].row); {
	case result == 0:
		right[0].prefix = continuesGroup
	case result < 0:
	case len(entries) == 2:
		entries[0], entries[1] = entries[1], entries[0]
	default:
		s.mergeGroups(entries, append(s.scratch[:0], left...), right, keys)
	}
}

// mergeGroups fills to, of which right is the end.
func (s *sorting) mergeGroups(to, left, right []entry, keys []sortKey) {
	take := func(from []entry) []entry {
		n := copy(to, from[:groupLength(from)])
		to = to[n:]
		return from[n:]
	}
	for len(left) > 0 && len(right) > 0 && !s.interrupted(1) {
		result := s.compareRows(keys, left[0].row, right[0].row)
		if result == 0 {
			right[0].prefix = continuesGroup
		}
		if result <= 0 {
			left = take(left)
		}
		if result >= 0 {
			right = take(right)
		}
	}
	copy(to, left)
}
