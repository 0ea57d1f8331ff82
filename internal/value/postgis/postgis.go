// Package postgis turns PostGIS's stored geometry and geography into extended well-known binary, which is also their text, in hexadecimal.
//
// The stored form is three bytes of SRID, a byte of flags, perhaps more flags and
// a bounding box, and then a shape: its type, a count, and that many points, rings or shapes.
package postgis

import (
	"encoding/binary"
	"math"
	"strconv"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
)

const (
	headerSize = 4
	// maxDepth bounds collections inside collections.
	maxDepth = 1000

	hasZ         = 0x01
	hasM         = 0x02
	hasBox       = 0x04
	isGeodetic   = 0x08
	hasMoreFlags = 0x10
	secondFormat = 0x40

	wkbZ    = 1 << 31
	wkbM    = 1 << 30
	wkbSRID = 1 << 29
	// emptyCoordinate is the NaN that stands in an empty point.
	emptyCoordinate = 0x7FF8 << 48
)

// The stored types that are not collections.
const (
	point          = 1
	lineString     = 2
	polygon        = 3
	circularString = 8
	triangle       = 14
)

// shapeTypes is indexed by the stored type.
var shapeTypes = [...]struct {
	name string
	wkb  uint32
}{
	{"Geometry", 0}, {"Point", 1}, {"LineString", 2}, {"Polygon", 3}, {"MultiPoint", 4}, {"MultiLineString", 5}, {"MultiPolygon", 6},
	{"GeometryCollection", 7}, {"CircularString", 8}, {"CompoundCurve", 9}, {"CurvePolygon", 10}, {"MultiCurve", 11},
	{"MultiSurface", 12}, {"PolyhedralSurface", 15}, {"Triangle", 17}, {"Tin", 16},
}

// converter stops at the first damage.
type converter struct {
	out, rest []byte
	// dimensions has the bits that each shape's type gets, and pointSize the bytes that go with those.
	dimensions uint32
	pointSize  int
	damaged    bool
}

func (c *converter) take(n int) []byte {
	c.damaged = c.damaged || n > len(c.rest)
	if c.damaged {
		return nil
	}
	taken := c.rest[:n]
	c.rest = c.rest[n:]
	return taken
}

func (c *converter) word() uint32 {
	if b := c.take(4); b != nil {
		return binary.LittleEndian.Uint32(b)
	}
	return 0
}

func (c *converter) write(word uint32) { c.out = binary.LittleEndian.AppendUint32(c.out, word) }

func (c *converter) points(count uint32) { c.out = append(c.out, c.take(int(count)*c.pointSize)...) }

// AppendEWKB appends a value in little-endian extended well-known binary.
func AppendEWKB(dst, stored []byte) ([]byte, error) {
	c := converter{out: dst, rest: stored, pointSize: 16}
	if header := c.take(headerSize); header != nil {
		flags := header[3]
		for flag, bit := range [...]uint32{hasZ: wkbZ, hasM: wkbM} {
			if int(flags)&flag != 0 {
				c.dimensions, c.pointSize = c.dimensions|bit, c.pointSize+8
			}
		}
		if flags&secondFormat != 0 && flags&hasMoreFlags != 0 {
			c.take(8)
		}
		// A box is two float4s for each dimension, and a geodetic one always has three.
		if flags&hasBox != 0 && flags&isGeodetic != 0 {
			c.take(3 * 8)
		} else if flags&hasBox != 0 {
			c.take(c.pointSize)
		}
		c.shape(uint32(header[0]&0x1F)<<16|uint32(header[1])<<8|uint32(header[2]), 0)
	}
	if c.damaged || len(c.rest) > 0 {
		return dst, sqlstate.Corrupt("value of a PostGIS type is damaged, or of a shape that is not known")
	}
	return c.out, nil
}

func (c *converter) shape(srid uint32, depth int) {
	kind, count := c.word(), c.word()
	if kind == 0 || int(kind) >= len(shapeTypes) || depth > maxDepth || kind == point && count > 1 {
		c.damaged = true
		return
	}
	const littleEndian = 1
	c.out = append(c.out, littleEndian)
	if srid == 0 {
		c.write(shapeTypes[kind].wkb | c.dimensions)
	} else {
		c.write(shapeTypes[kind].wkb | c.dimensions | wkbSRID)
		c.write(srid)
	}
	switch kind {
	case point:
		c.points(count)
		for range c.pointSize / 8 * int(1-count) {
			c.out = binary.LittleEndian.AppendUint64(c.out, emptyCoordinate)
		}
	case triangle:
		c.write(min(count, 1))
		if count == 0 {
			break
		}
		fallthrough
	case lineString, circularString:
		c.write(count)
		c.points(count)
	case polygon:
		c.rings(int(count))
	default:
		for c.write(count); count > 0 && !c.damaged; count-- {
			c.shape(0, depth+1)
		}
	}
}

// rings reads the number of points in each, padded to eight bytes, and then all the points.
func (c *converter) rings(count int) {
	sizes := c.take(4 * (count + count%2))
	// A polygon whose outer ring has no points is empty, whatever follows.
	empty := len(sizes) == 0 || binary.LittleEndian.Uint32(sizes) == 0
	start := len(c.out)
	c.write(uint32(count))
	for i := 0; i < count && !c.damaged; i++ {
		size := binary.LittleEndian.Uint32(sizes[4*i:])
		c.write(size)
		c.points(size)
	}
	if empty {
		c.out = c.out[:start]
		c.write(0)
	}
}

// AppendText appends a value's text.
func AppendText(dst, stored []byte) ([]byte, error) {
	const digits = "0123456789ABCDEF"
	start := len(dst)
	dst, err := AppendEWKB(dst, stored)
	size := len(dst) - start
	dst = append(dst, make([]byte, size)...)
	for i := size - 1; i >= 0; i-- {
		b := dst[start+i]
		dst[start+2*i], dst[start+2*i+1] = digits[b>>4], digits[b&0xF]
	}
	return dst, err
}

// ModifierText returns a typmod as it is declared, such as (PointZ,4326).
func ModifierText(typmod int32) string {
	kind, srid := int(typmod&math.MaxUint8>>2), int(typmod<<3>>11)
	if typmod == 0 || kind >= len(shapeTypes) {
		return ""
	}
	text := "(" + shapeTypes[kind].name + [...]string{"", "M", "Z", "ZM"}[typmod&3]
	if srid != 0 {
		text += "," + strconv.Itoa(srid)
	}
	return text + ")"
}
