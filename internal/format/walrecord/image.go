package walrecord

import (
	"sync"

	"github.com/klauspost/compress/zstd"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/attr"
	"github.com/pgsift/pgsift/internal/format/page"
	"github.com/pgsift/pgsift/internal/format/version"
)

// Layout: XLogRecordBlockImageHeader in access/xlogrecord.h.

const (
	imageHasHole = 0x01 // BKPIMAGE_HAS_HOLE
	// maxZstdWindow bounds what a corrupt frame can make the decoder allocate.
	maxZstdWindow = 1 << 20
)

// image is a page without its hole, which is the free space in its middle.
type image struct {
	stored []byte
	// expand is nil unless the image is compressed.
	expand                         func(out, input []byte) bool
	length, holeOffset, holeLength uint16
}

func (b *Block) decodeImageHeader(c *Cursor, facts *version.WAL) error {
	m := &b.image
	m.length, m.holeOffset = c.Uint16(), c.Uint16()
	flags := c.Byte()
	b.ApplyImage = flags&facts.ImageApply != 0
	switch {
	case flags&facts.ImagePGLZ != 0:
		m.expand = attr.ExpandPGLZ
	case flags&facts.ImageLZ4 != 0:
		m.expand = attr.ExpandLZ4
	case flags&facts.ImageZstd != 0:
		m.expand = expandZstd
	}
	hasHole := flags&imageHasHole != 0
	if m.expand == nil {
		m.holeLength = page.Size - m.length
	} else if hasHole {
		m.holeLength = c.Uint16()
	}
	if m.length > page.Size || hasHole != (m.holeLength > 0) || hasHole != (m.holeOffset > 0) ||
		int(m.holeOffset)+int(m.holeLength) > page.Size {
		return sqlstate.Corrupt("a WAL record's block %d has an invalid page image", b.ID)
	}
	return nil
}

// Image writes the block's image to p, with zeros in its hole. HasImage must be true.
func (b *Block) Image(p *page.Page) error {
	m := &b.image
	holeStart, holeEnd := int(m.holeOffset), int(m.holeOffset+m.holeLength)
	packed := m.stored
	if m.expand != nil {
		size := page.Size - int(m.holeLength)
		packed = p[:size:size]
		if !m.expand(packed, m.stored) {
			return sqlstate.Corrupt("a compressed page image in the WAL is corrupt")
		}
	}
	copy(p[holeEnd:], packed[holeStart:])
	copy(p[:], packed[:holeStart])
	clear(p[holeStart:holeEnd])
	return nil
}

var zstdDecoder = sync.OnceValues(func() (*zstd.Decoder, error) {
	return zstd.NewReader(nil, zstd.WithDecoderConcurrency(0), zstd.WithDecoderMaxMemory(maxZstdWindow))
})

func expandZstd(out, input []byte) bool {
	decoder, err := zstdDecoder()
	if err != nil {
		return false
	}
	expanded, err := decoder.DecodeAll(input, out[:0])
	// The decoder moves to memory of its own if it wants slack at the end.
	return err == nil && len(expanded) == len(out) && copy(out, expanded) == len(out)
}
