package planfile

import (
	"encoding/binary"
	"math"
	"strconv"
	"testing"

	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/format/attr"
	"github.com/pgsift/pgsift/internal/format/heappage"
	"github.com/pgsift/pgsift/internal/format/page"
	"github.com/pgsift/pgsift/internal/value/types"
)

// catalogs adds rows to a database's system catalogs, as frozen tuples on pages of their own, so that
// the code under test reads them as it reads any others.
type catalogs struct {
	testing.TB
	// db is the database as it was before any row was added.
	db    *catalog.Database
	files map[string][]byte
}

// fields has a row's values as they are stored, by column. A fixed-length value is cut or padded to
// its length. One that is left out is zero if it has a fixed length, and otherwise NULL.
type fields map[string][]byte

func word[T ~int | ~uint32 | ~int32 | ~byte](n T) []byte {
	return binary.LittleEndian.AppendUint64(nil, uint64(n))
}

func truth(b bool) []byte { return word(int(types.BoolDatum(b).Word)) }

func float4(f float64) []byte { return word(math.Float32bits(float32(f))) }

// vector returns an array of integers. With a lower bound of 0 that is an int2vector or an oidvector.
func vector(element types.OID, size, lower int, values []int) (stored []byte) {
	for _, n := range []int{1, 0, int(element), len(values), lower} {
		stored = append(stored, word(n)[:4]...)
	}
	for _, n := range values {
		stored = append(stored, word(n)[:size]...)
	}
	return stored
}

// insert adds a row to a catalog.
func (c *catalogs) insert(name string, values fields) {
	relation, err := c.db.FindRelation("pg_catalog", name, nil)
	must(c, err)
	columns, err := relation.Columns()
	must(c, err)
	_, path, err := relation.File()
	must(c, err)
	block := uint32(len(c.files[path]) / page.Size)
	c.files[path] = append(c.files[path], pageOf(tupleOf(columns, values), block)[:]...)
}

func maxAlign(n int) int { return (n + 7) &^ 7 }

func tupleOf(columns []*catalog.Column, values fields) []byte {
	const bitmapOffset, hoffOffset, varlenaHeader = 23, 22, 4
	tuple := make([]byte, maxAlign(bitmapOffset+(len(columns)+7)/8))
	binary.LittleEndian.PutUint16(tuple[heappage.InfomaskOffset:], uint16(len(columns)))
	binary.LittleEndian.PutUint16(tuple[heappage.InfomaskOffset+2:], uint16(heappage.HasNull|heappage.XminFrozen|heappage.XmaxInvalid))
	tuple[hoffOffset] = byte(len(tuple))
	for i, column := range columns {
		value := values[column.Name]
		if value == nil && column.Length == attr.Varlena {
			continue
		}
		tuple[bitmapOffset+i/8] |= 1 << (i % 8)
		tuple = append(tuple, make([]byte, column.Aligned(len(tuple))-len(tuple))...)
		if column.Length == attr.Varlena {
			tuple = binary.LittleEndian.AppendUint32(tuple, uint32(varlenaHeader+len(value))<<2)
			tuple = append(tuple, value...)
			continue
		}
		fixed := make([]byte, column.Length)
		copy(fixed, value)
		tuple = append(tuple, fixed...)
	}
	return tuple
}

func pageOf(tuple []byte, block uint32) *page.Page {
	const checksumOffset, lowerOffset, layoutVersion = 8, 12, 4
	p, upper := new(page.Page), page.Size-maxAlign(len(tuple))
	copy(p[upper:], tuple)
	// These are pd_lower, pd_upper, pd_special and pd_pagesize_version.
	for i, n := range []int{page.LineOffset(2), upper, page.Size, page.Size | layoutVersion} {
		binary.LittleEndian.PutUint16(p[lowerOffset+2*i:], uint16(n))
	}
	binary.LittleEndian.PutUint32(p[page.LineOffset(1):], uint32(upper|int(page.Normal)<<15|len(tuple)<<17))
	binary.LittleEndian.PutUint16(p[checksumOffset:], p.Checksum(block))
	return p
}

// zeros backs every table and index. Nothing reads it, so it takes no memory.
var zeros [page.SegmentBlocks * page.Size]byte

// addFiles gives a relation some empty pages.
func (c *catalogs) addFiles(relation types.OID, pages int) {
	first := "base/" + strconv.Itoa(int(c.db.OID)) + "/" + strconv.Itoa(int(relation))
	for segment, name := 0, first; pages >= 0; pages -= page.SegmentBlocks {
		c.files[name] = zeros[:min(pages, page.SegmentBlocks)*page.Size]
		segment++
		name = first + "." + strconv.Itoa(segment)
	}
}

// oidOf returns the first row of a catalog that has a name.
func (c *catalogs) oidOf(catalogName, column, name string) types.OID {
	reader := catalog.Reader{DB: c.db}
	rows := reader.Named(catalogName, column, name)
	if len(rows) == 0 {
		c.Fatalf("%s has no %q (%v)", catalogName, name, reader.Err())
	}
	return rows[0].OID("oid")
}
