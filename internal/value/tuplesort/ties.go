package tuplesort

import (
	"bytes"
	"context"
	"slices"

	"github.com/pgsift/pgsift/internal/base/simd"
	"github.com/pgsift/pgsift/memctx"
)

const (
	// pollRows entries are handled between looks at whether the query was cancelled.
	pollRows = 4096
	// maxCompared rows are quicker to compare than to give new prefixes.
	maxCompared = 3
	// maxStringRounds bounds the recursion into strings that keep on tying.
	maxStringRounds = 32
)

// sorting is the state of one sort of entries in memory.
type sorting struct {
	*order
	// scratch is as long as all the entries. No step keeps anything in it across another.
	scratch    []entry
	counts     []uint32
	mem        *memctx.Context
	guesser    guesser
	prefetcher simd.Prefetcher

	ctx      context.Context
	unpolled int
	// Once err is set every step returns early, and leaves the entries useless.
	err error
}

// sort orders entries stably. Its working memory comes from mem, a General context.
func (o *order) sort(ctx context.Context, mem *memctx.Context, entries []entry) error {
	// A subquery may sort a handful of rows for each outer one.
	const handful = 12
	if len(entries) <= handful && !o.usesLocale {
		slices.SortStableFunc(entries, o.compare)
		return nil
	}
	return o.sorting(ctx, mem, len(entries), func(s *sorting) { s.byPrefix(entries, position{keys: o.keys}) })
}

// sortTies is sort for entries that are in the order of their prefixes.
func (o *order) sortTies(ctx context.Context, mem *memctx.Context, entries []entry) error {
	return o.sorting(ctx, mem, len(entries), func(s *sorting) { s.breakTies(entries, position{keys: o.keys}) })
}

// sorting does some work on up to n entries.
func (o *order) sorting(ctx context.Context, mem *memctx.Context, n int, work func(*sorting)) (err error) {
	s := sorting{order: o, ctx: ctx, mem: mem}
	if s.scratch, err = makeEntries(mem, n); err != nil {
		return err
	}
	defer freeEntries(mem, s.scratch)
	if s.counts, err = memctx.Make[uint32](mem, radixCounts(n)); err != nil {
		return err
	}
	defer memctx.Free(mem, s.counts)
	defer s.guesser.close()
	work(&s)
	return s.err
}

// position is how far into the keys some rows are known to be equal.
type position struct {
	// keys starts with the one that the prefixes come from.
	keys []sortKey
	// skipped bytes of that key come before the prefixes, after so many rounds.
	skipped, rounds int
}

func (s *sorting) interrupted(work int) bool {
	s.unpolled += work
	if s.unpolled >= pollRows && s.err == nil {
		s.unpolled, s.err = 0, s.ctx.Err()
	}
	return s.err != nil
}

// byPrefix sorts entries whose prefixes are those at a position.
func (s *sorting) byPrefix(entries []entry, at position) {
	s.radix(entries, s.scratch[:len(entries)], true, s.counts)
	s.breakTies(entries, at)
}

func (s *sorting) breakTies(entries []entry, at position) {
	// The rows of tied entries are scattered, so they are asked for ahead. Deeper levels find them in the cache.
	asked := 0
	for s.err == nil {
		start, end := firstTie(entries)
		if start == end {
			return
		}
		if key := &at.keys[0]; at.rounds == 0 && len(at.keys) == len(s.keys) && (len(at.keys) > 1 || !key.exact(entries[start].prefix)) && asked < end+rowsAhead/2 {
			from := max(asked, start)
			asked = min(end+rowsAhead, from+8*rowsAhead, len(entries))
			prefetchRows(&s.prefetcher, entries[from:asked])
		}
		s.breakTie(entries[start:end], at)
		entries, asked = entries[end:], asked-end
	}
}

// firstTie finds the first stretch of entries that share a prefix.
func firstTie(entries []entry) (start, end int) {
	for end = 1; end < len(entries); end++ {
		if prefix := entries[end].prefix; prefix == entries[end-1].prefix {
			for start = end - 1; end < len(entries) && entries[end].prefix == prefix; {
				end++
			}
			return start, end
		}
	}
	return 0, 0
}

// breakTie sorts entries that share a prefix, and leaves them that prefix.
func (s *sorting) breakTie(entries []entry, at position) {
	key, prefix, values := &at.keys[0], entries[0].prefix, entries
	if prefix == key.nullPrefix {
		var nulls []entry
		nulls, values = s.separateNulls(entries, key)
		s.byKeys(nulls, at.keys[1:])
	}
	switch {
	case key.exact(prefix):
		s.byKeys(values, at.keys[1:])
	case key.scheme.bytewise() && len(values) > maxCompared && at.rounds < maxStringRounds:
		s.byLaterBytes(values, at)
	case key.locale != nil && len(values) >= fewestRanked && s.byRanks(values, at.keys):
	case key.locale != nil && len(values) >= minGuessed:
		s.guessOrder(values, at.keys[:1], firstWindow)
		s.byComparison(values, at.keys)
	default:
		s.byComparison(values, at.keys)
	}
	for i := range entries {
		entries[i].prefix = prefix
	}
}

// separateNulls moves the NULLs to their end of entries.
func (s *sorting) separateNulls(entries []entry, key *sortKey) (nulls, values []entry) {
	nullsFirst := key.nullPrefix == 0
	early, late := entries[:0], s.scratch[:0]
	for _, e := range entries {
		if key.field.IsNull(s.row(e.row)) == nullsFirst {
			early = append(early, e)
		} else {
			late = append(late, e)
		}
	}
	copy(entries[len(early):], late)
	late = entries[len(early):]
	if nullsFirst {
		return early, late
	}
	return late, early
}

// byKeys sorts entries that are equal on all earlier keys.
func (s *sorting) byKeys(entries []entry, keys []sortKey) {
	switch {
	case len(keys) == 0 || len(entries) < 2 || s.interrupted(len(entries)):
	case len(entries) <= maxCompared && keys[0].scheme != wordScheme:
		s.byComparison(entries, keys)
	default:
		s.setPrefixes(entries, &keys[0])
		s.byPrefix(entries, position{keys: keys})
	}
}

// askAhead prefetches, at every so many entries, the rows of the next so many.
func (s *sorting) askAhead(entries []entry, i int) {
	if i%rowsAhead == 0 && i+rowsAhead < len(entries) {
		prefetchRows(&s.prefetcher, entries[i+rowsAhead:min(i+2*rowsAhead, len(entries))])
	}
}

func (s *sorting) setPrefixes(entries []entry, key *sortKey) {
	if key.scheme != wordScheme {
		for i, e := range entries {
			s.askAhead(entries, i)
			entries[i].prefix = key.prefixOf(s.row(e.row))
		}
		return
	}
	head := s.codec.HeadBytes()
	for i, e := range entries {
		row := e.row.bytes(head)
		entries[i].prefix = uint64(key.field.Word(row)) ^ midpoint ^ key.flip
		if key.field.IsNull(row) {
			entries[i].prefix = key.nullPrefix
		}
	}
}

// byLaterBytes sorts strings that go on past their prefix. It steps over all that they share at once.
func (s *sorting) byLaterBytes(entries []entry, at position) {
	if s.interrupted(len(entries)) {
		return
	}
	key, skipped := &at.keys[0], at.skipped+prefixBytes
	rest := func(e entry) []byte { return key.scheme.significant(key.field.Bytes(s.row(e.row)))[skipped:] }
	shared := rest(entries[0])
	for i := 1; i < len(entries) && len(shared) > 0; i++ {
		shared = sharedStart(shared, rest(entries[i]))
	}
	skipped += len(shared)
	for i, e := range entries {
		entries[i].prefix = bytesPrefix(rest(e)) ^ key.flip
	}
	s.byPrefix(entries, position{at.keys, skipped, at.rounds + 1})
}

func sharedStart(a, b []byte) []byte {
	if bytes.HasPrefix(b, a) {
		return a
	}
	n := 0
	for n < len(b) && a[n] == b[n] {
		n++
	}
	return a[:n]
}
