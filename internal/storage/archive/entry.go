package archive

import (
	"encoding/binary"
	"hash/crc32"
	"io"

	"github.com/pgsift/pgsift/internal/format/page"
)

// A member's file in the cache has its bytes, and then a CRC for each page of them. So one
// row costs the check of a few pages, not of a gigabyte. Each CRC starts from the tar
// file's key and the page's place in it, which also shows bytes that belong elsewhere.

const sumSize = 4

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func (m member) cachedSize() int64 { return m.Size + (m.Size+page.Size-1)/page.Size*sumSize }

func (c *cache) sumOf(m member, start int64, data []byte) uint32 {
	return crc32.Update(c.salt+uint32((m.Offset+start)/tarBlock), castagnoli, data)
}

// writeEntry copies a member's bytes, and adds their CRCs.
func (c *cache) writeEntry(to io.Writer, m member, data io.Reader) error {
	var sums []byte
	buffer := make([]byte, min(m.Size, readBuffer))
	for done := int64(0); done < m.Size; done += readBuffer {
		piece := buffer[:min(m.Size-done, readBuffer)]
		if _, err := io.ReadFull(data, piece); err != nil {
			return err
		}
		for start := 0; start < len(piece); start += page.Size {
			sum := c.sumOf(m, done+int64(start), piece[start:min(start+page.Size, len(piece))])
			sums = binary.LittleEndian.AppendUint32(sums, sum)
		}
		if _, err := to.Write(piece); err != nil {
			return err
		}
	}
	_, err := to.Write(sums)
	return err
}

// isSound reports whether a page of a member's mapped file is as it was written.
func (c *cache) isSound(m member, mapped []byte, block uint32) bool {
	start := int64(block) * page.Size
	stored := binary.LittleEndian.Uint32(mapped[m.Size+int64(block)*sumSize:])
	return c.sumOf(m, start, mapped[start:min(start+page.Size, m.Size)]) == stored
}
