package spill

import (
	"encoding/binary"

	"github.com/pgsift/pgsift/internal/base/simd"
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/value/batch"
)

const (
	// maxRowBytes keeps offsets within 32 bits.
	maxRowBytes = 1<<31 - 1
	// tileRows rows are converted together, few enough to stay in the first-level cache.
	tileRows = 32
)

// Layout places rows end to end from offset 0. It returns, in the memory of
// bounds, the start of each and then the end of the last.
func (c *Codec) Layout(bounds []int, columns []*batch.Vector, rows batch.Rows) ([]int, error) {
	bounds = bounds[:len(rows)+1]
	if len(c.varying) == 0 {
		for i := range bounds {
			bounds[i] = i * c.valuesAt
		}
		return bounds, nil
	}
	clear(bounds)
	sizes := bounds[1:]
	for _, column := range c.varying {
		v := columns[column]
		for i, row := range rows {
			if !v.IsNull(row) {
				sizes[i] += len(v.Bytes[row])
			}
		}
	}
	end := 0
	for i, size := range sizes {
		size += c.valuesAt
		if size > maxRowBytes {
			return nil, sqlstate.Errorf(sqlstate.ProgramLimitExceeded,
				"row of %d bytes is too large to sort or group; the limit is %d", size, maxRowBytes)
		}
		end += size
		sizes[i] = end
	}
	return bounds, nil
}

// Encode writes rows to dst as Layout placed them. bounds may be any part of
// Layout's result: the first row goes to the start of dst.
func (c *Codec) Encode(dst []byte, bounds []int, columns []*batch.Vector, rows batch.Rows) {
	var starts [tileRows]int
	for first := 0; first < len(rows); first += tileRows {
		tile := rows[first:min(first+tileRows, len(rows))]
		for i := range tile {
			starts[i] = bounds[first+i] - bounds[0]
		}
		c.encodeWords(dst, dst[bounds[first+len(tile)]-bounds[0]:], starts[:len(tile)], columns, tile)
		c.encodeNulls(dst, starts[:len(tile)], columns, tile)
		if len(c.varying) > 0 {
			for i, row := range tile {
				c.encodeVarying(dst[starts[i]:], columns, row)
			}
		}
	}
}

// encodeWords also starts to load ahead, where the next tile will go: a little with
// each group of columns, so that the wait for memory overlaps the work.
func (c *Codec) encodeWords(dst, ahead []byte, starts []int, columns []*batch.Vector, rows batch.Rows) {
	words := c.words
	for ; len(words) >= 4; words, dst = words[4:], dst[4*wordBytes:] {
		if n := min(len(ahead), tileRows*4*wordBytes); n > 0 {
			simd.PrefetchRange(ahead[:n])
			ahead = ahead[n:]
		}
		encodeFour(dst, starts, rows, columns[words[0]].Words, columns[words[1]].Words, columns[words[2]].Words, columns[words[3]].Words)
	}
	for n, column := range words {
		encodeOne(dst[n*wordBytes:], starts, rows, columns[column].Words)
	}
}

// encodeFour pays for a row's position and bounds checks once for four words.
func encodeFour(dst []byte, starts []int, rows batch.Rows, a, b, c, d []int64) {
	starts, b, c, d = starts[:len(rows)], b[:len(a)], c[:len(a)], d[:len(a)]
	for i, row := range rows {
		start := starts[i]
		w, x, y, z := a[row], b[row], c[row], d[row]
		fields := (*[4 * wordBytes]byte)(dst[start : start+4*wordBytes : start+4*wordBytes])
		binary.LittleEndian.PutUint64(fields[:], uint64(w))
		binary.LittleEndian.PutUint64(fields[wordBytes:], uint64(x))
		binary.LittleEndian.PutUint64(fields[2*wordBytes:], uint64(y))
		binary.LittleEndian.PutUint64(fields[3*wordBytes:], uint64(z))
	}
}

func encodeOne(dst []byte, starts []int, rows batch.Rows, words []int64) {
	starts = starts[:len(rows)]
	for i, row := range rows {
		end := starts[i] + wordBytes
		binary.LittleEndian.PutUint64(dst[starts[i]:end:end], uint64(words[row]))
	}
}

func (c *Codec) encodeNulls(dst []byte, starts []int, columns []*batch.Vector, rows batch.Rows) {
	for at := c.nullsAt; at < c.valuesAt; at++ {
		for _, start := range starts {
			dst[start+at] = 0
		}
	}
	for column, v := range columns[:len(c.fields)] {
		if !v.HasNulls() {
			continue
		}
		field := c.fields[column]
		for i, row := range rows {
			if v.IsNull(row) {
				dst[starts[i]+field.nullAt] |= field.nullBit
			}
		}
	}
}

func (c *Codec) encodeVarying(dst []byte, columns []*batch.Vector, row uint16) {
	end := c.valuesAt
	for _, column := range c.varying {
		if v := columns[column]; !v.IsNull(row) {
			end += copy(dst[end:], v.Bytes[row])
		}
		binary.LittleEndian.PutUint32(dst[c.fields[column].at:], uint32(end))
	}
}
