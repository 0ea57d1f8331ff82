package textsearch

import (
	"bytes"
	"cmp"
	"math"
	"slices"
	"sync"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
)

// Weights says what a position is worth, by its Weight.
type Weights [len(weightLetters)]float32

// DefaultWeights are those of the functions that are given none.
var DefaultWeights = Weights{0.1, 0.2, 0.4, 1}

// Normalization has a bit for each thing by which a rank is divided.
type Normalization int64

// The bits, in the order in which they apply.
const (
	byLogLength Normalization = 1 << iota
	byLength
	byCoverDistance
	byLexemes
	byLogLexemes
	byItselfPlusOne
)

// Ranker scores vectors. The order and the precision of its arithmetic show in the last digit of a rank,
// so neither may change. It keeps its memory between calls, and belongs to one goroutine.
type Ranker struct {
	terms   []item
	earlier []lexeme
	hits    Hits
	found   []occurrence
}

// unplaced stands in for the positions of a lexeme that has none.
var unplaced = []byte{maxPlace & 0xFF, maxPlace >> 8}

func (l lexeme) placed() lexeme {
	if l.count() == 0 {
		return lexeme{positions: unplaced}
	}
	return l
}

// wordCount counts a lexeme without positions once.
func wordCount(vector []byte) (n int) {
	for i := range Len(vector) {
		n += max(lexemeAt(vector, i).count(), 1)
	}
	return n
}

func log2(n int) float64 { return math.Log(float64(n)) / math.Ln2 }

// Rank is ts_rank.
func (r *Ranker) Rank(weights *Weights, vector, query []byte, how Normalization) (float32, error) {
	if Len(vector) == 0 || Len(query) == 0 {
		return 0, nil
	}
	if err := r.findTerms(query); err != nil {
		return 0, err
	}
	var rank float32
	if top := itemAt(query, 0).operator; (top == and || top == phrase) && len(r.terms) > 1 {
		rank = r.byNearness(weights, vector)
	} else {
		rank = r.byFrequency(weights, vector)
	}
	if how&byLogLength != 0 {
		rank = float32(float64(rank) / log2(wordCount(vector)+1))
	}
	if how&byLength != 0 {
		rank /= float32(wordCount(vector))
	}
	if how&byLexemes != 0 {
		rank /= float32(Len(vector))
	}
	if how&byLogLexemes != 0 {
		rank = float32(float64(rank) / log2(Len(vector)+1))
	}
	if how&byItselfPlusOne != 0 {
		rank /= rank + 1
	}
	return rank, nil
}

// findTerms lists a query's operands in order, and of those with one text only the first.
func (r *Ranker) findTerms(query []byte) error {
	// PostgreSQL's sort keeps equal keys in order only among fewer than this.
	const stableBelow = 7
	r.terms = r.terms[:0]
	for i := range Len(query) {
		if it := itemAt(query, i); it.operator == operand {
			r.terms = append(r.terms, it)
		}
	}
	slices.SortStableFunc(r.terms, func(a, b item) int { return bytes.Compare(a.text, b.text) })
	isLong, differ := len(r.terms) >= stableBelow, false
	r.terms = slices.CompactFunc(r.terms, func(a, b item) bool {
		same := bytes.Equal(a.text, b.text)
		differ = differ || same && a.prefix != b.prefix
		return same
	})
	if isLong && differ {
		return sqlstate.Unsupported("ts_rank of a long query that has one word both with and without :*").WithHint("Keep one of the two.")
	}
	return nil
}

// byFrequency averages the terms' scores. A term's nth position counts 1/n², but its heaviest in full.
func (r *Ranker) byFrequency(weights *Weights, vector []byte) (rank float32) {
	// The sum of all 1/n², to the digits that PostgreSQL has of it.
	const limit = 1.64493406685
	for _, term := range r.terms {
		first, end := term.lexemesIn(vector)
		for i := first; i < end; i++ {
			l := lexemeAt(vector, i).placed()
			var sum, heaviestShare float32
			heaviest := float32(-1)
			for j := range l.count() {
				_, weight := l.position(j)
				share := weights[weight] / float32((j+1)*(j+1))
				sum += share
				if weights[weight] > heaviest {
					heaviest, heaviestShare = weights[weight], share
				}
			}
			rank = float32(float64(rank) + float64(heaviest+sum-heaviestShare)/limit)
		}
	}
	return rank / float32(len(r.terms))
}

// nearness has what two words are worth together, by their distance. The last stands for all greater ones.
var nearness = sync.OnceValue(func() (worth [102]float32) {
	for distance := range worth {
		worth[distance] = float32(1 / (1.005 + float64(0.05*math.Exp(float64(distance)/1.5-2))))
	}
	worth[len(worth)-1] = 1e-30
	return worth
})

// byNearness takes each pair of positions of two terms for an independent chance, and gives the chance of any.
func (r *Ranker) byNearness(weights *Weights, vector []byte) float32 {
	const withoutPairs = 1e-20
	worth, rank := nearness(), float32(-1)
	pair := func(a, b lexeme) {
		for i := range a.count() {
			for j := range b.count() {
				x, xWeight := a.position(i)
				y, yWeight := b.position(j)
				distance := min(max(x-y, y-x), len(worth)-1)
				if distance == 0 && a.text != nil && b.text != nil {
					continue
				}
				product := weights[xWeight] * weights[yWeight] * worth[cmp.Or(distance, len(worth)-1)]
				chance := float32(math.Sqrt(float64(product)))
				if rank >= 0 {
					chance = float32(1 - float64((1-float64(rank))*(1-float64(chance))))
				}
				rank = chance
			}
		}
	}
	r.earlier = r.earlier[:0]
	for _, term := range r.terms {
		first, end := term.lexemesIn(vector)
		for i := first; i < end; i++ {
			for _, other := range r.earlier {
				pair(lexemeAt(vector, i).placed(), other)
			}
		}
		// Of the lexemes that a prefix finds, later terms are paired only with the last.
		if first < end {
			r.earlier = append(r.earlier, lexemeAt(vector, end-1).placed())
		}
	}
	if rank < 0 {
		return withoutPairs
	}
	return rank
}

// occurrence is a position of a lexeme that an operand asks for.
type occurrence struct {
	place           uint16
	weight          uint8
	lexeme, operand int32
}

func compareOccurrences(a, b occurrence) int {
	return cmp.Or(cmp.Compare(a.place, b.place), cmp.Compare(a.weight, b.weight), cmp.Compare(a.lexeme, b.lexeme))
}

// findOccurrences makes the sequence of the positions that the query asks for.
func (r *Ranker) findOccurrences(vector, query []byte) {
	r.hits.Start(query)
	r.found = r.found[:0]
	for _, o := range r.hits.operands {
		first, end := o.lexemesIn(vector)
		for i := first; i < end; i++ {
			Positions(vector, i, func(place int, weight Weight) {
				if o.wants(int(weight)) {
					r.found = append(r.found, occurrence{uint16(place), uint8(weight), int32(i), int32(o.number)})
				}
			})
		}
	}
	slices.SortFunc(r.found, compareOccurrences)
	distinct := r.found[:0]
	for _, o := range r.found {
		if len(distinct) == 0 || compareOccurrences(o, distinct[len(distinct)-1]) != 0 {
			distinct = append(distinct, o)
		}
		r.hits.add(int(o.operand), len(distinct)-1, int(o.place))
	}
	r.found = distinct
}

// nextCover finds the first stretch from an occurrence on which the query holds, and shortens it from the front.
func (r *Ranker) nextCover(from int) (cover []occurrence, next int) {
	for last := from; last < len(r.found); last++ {
		if !r.hits.holdsIn(from, last) {
			continue
		}
		first := last
		for !r.hits.holdsIn(first, last) {
			first--
		}
		return r.found[first : last+1], first + 1
	}
	return nil, 0
}

// CoverDensity is ts_rank_cd, after Clarke, Cormack and Tudhope: each cover scores the harmonic mean
// of its weights, divided by one more than the number of other words in it.
func (r *Ranker) CoverDensity(weights *Weights, vector, query []byte, how Normalization) (float32, error) {
	r.findOccurrences(vector, query)
	if len(r.found) == 0 {
		return 0, nil
	}
	var rank, covers, closeness, lastMiddle float64
	for cover, next := r.nextCover(0); cover != nil; cover, next = r.nextCover(next) {
		var reciprocals float64
		for _, o := range cover {
			reciprocals += 1 / float64(weights[o.weight])
		}
		start, end, steps := int(cover[0].place), int(cover[len(cover)-1].place), len(cover)-1
		others := end - start - steps
		if others < 0 {
			others = steps / 2
		}
		rank += float64(len(cover)) / reciprocals / float64(1+others)
		middle := float64(start+end) / 2
		if covers > 0 && middle > lastMiddle {
			closeness += 1 / (middle - lastMiddle)
		}
		covers, lastMiddle = covers+1, middle
	}
	if how&byLogLength != 0 {
		rank /= math.Log(float64(wordCount(vector) + 1))
	}
	if how&byLength != 0 {
		rank /= float64(wordCount(vector))
	}
	if how&byCoverDistance != 0 && closeness > 0 {
		rank /= covers / closeness
	}
	if how&byLexemes != 0 {
		rank /= float64(Len(vector))
	}
	if how&byLogLexemes != 0 {
		rank /= log2(Len(vector) + 1)
	}
	if how&byItselfPlusOne != 0 {
		rank /= rank + 1
	}
	return float32(rank), nil
}
