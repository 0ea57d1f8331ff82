package ledger

import (
	"encoding/binary"
	"hash/maphash"
	"math/bits"

	"github.com/pgsift/pgsift/internal/value/spill"
)

// words is an array of uint32 in an arena.
type words []byte

func newWords(arena *spill.Arena, count uint32) (words, error) { return arena.Alloc(4 * int(count)) }

func (w words) at(i uint32) uint32 { return binary.LittleEndian.Uint32(w[4*int(i):]) }

func (w words) set(i, value uint32) { binary.LittleEndian.PutUint32(w[4*int(i):], value) }

// chains is a hash table of numbered items, whose texts its user keeps. Equal texts may be in it many
// times, and the newest is found first, so a million equal rows cost no more than a million different ones.
type chains struct {
	seed maphash.Seed
	mask uint32
	// heads and next have an item's number plus one, or 0 at the end of a chain.
	heads, next, hashes words
}

func newChains(arena *spill.Arena, items uint32) (c *chains, err error) {
	c = &chains{seed: maphash.MakeSeed(), mask: 1<<min(bits.Len32(items), 31) - 1}
	if c.heads, err = newWords(arena, c.mask+1); err != nil {
		return nil, err
	}
	if c.next, err = newWords(arena, items); err != nil {
		return nil, err
	}
	c.hashes, err = newWords(arena, items)
	return c, err
}

func (c *chains) reset() { clear(c.heads) }

func (c *chains) hash(text []byte) uint32 { return uint32(maphash.Bytes(c.seed, text)) }

func (c *chains) add(item uint32, text []byte) {
	hash := c.hash(text)
	c.hashes.set(item, hash)
	c.next.set(item, c.heads.at(hash&c.mask))
	c.heads.set(hash&c.mask, item+1)
}

// find returns the newest item that has the hash of a text and passes a test. With take, it leaves the table.
func (c *chains) find(text []byte, take bool, passes func(item uint32) bool) (item uint32, found bool) {
	hash := c.hash(text)
	links, link := c.heads, hash&c.mask
	for links.at(link) != 0 {
		item = links.at(link) - 1
		if c.hashes.at(item) == hash && passes(item) {
			if take {
				links.set(link, c.next.at(item))
			}
			return item, true
		}
		links, link = c.next, item
	}
	return 0, false
}
