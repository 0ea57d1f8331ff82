package pgbackrest

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"slices"
	"sync"

	"github.com/zeebo/xxh3"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/storage/blob"
	"github.com/pgsift/pgsift/internal/storage/repository"
)

// maxWithMap is the most of a file that is fetched along with its map, which spares the catalogs a round trip.
const maxWithMap = 256 << 10

// superBlockBuffers has *bytes.Buffer.
var superBlockBuffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// blockFile is stored as super blocks, in any backups of its set, and a map of them.
type blockFile struct {
	storedFile

	mu sync.Mutex
	// blocks is nil until the first Fetch that gets it.
	blocks *blockMap
}

// Fetch implements repository.File.
func (f *blockFile) Fetch(ctx context.Context, spans []repository.Span, put func(int64, []byte) error) error {
	if len(spans) == 0 {
		return nil
	}
	stored := f.stored()
	blocks, before, err := f.loadMap(ctx)
	if err != nil {
		return f.damaged(stored.Object, err)
	}
	var wanted []*superBlock
	var extents []repository.Extent
	for _, super := range blocks.covering(spans, f.entry.blockSize()) {
		object := f.object(f.tree.references[super.reference], super.bundle)
		at := super.offset - stored.Offset
		if object.Key != stored.Object.Key || at < 0 || at+super.length > int64(len(before)) {
			wanted = append(wanted, super)
			extents = append(extents, repository.Extent{Object: object, Span: repository.Span{Offset: super.offset, Length: super.length}})
			continue
		}
		if err := f.unpack(blocks, super, before[at:][:super.length], put); err != nil {
			return f.damaged(object, err)
		}
	}
	return repository.ReadExtents(ctx, f.tree.stanza.store, extents, func(i int, data []byte) error {
		return f.damaged(extents[i].Object, f.unpack(blocks, wanted[i], data, put))
	})
}

// loadMap also returns what is stored before the map, if it has just fetched that.
func (f *blockFile) loadMap(ctx context.Context) (blocks *blockMap, before []byte, err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.blocks != nil {
		return f.blocks, nil, nil
	}
	stored := f.stored()
	length := f.entry.MapSize
	if stored.Length <= maxWithMap {
		length = stored.Length
	}
	data, err := blob.ReadAll(ctx, f.tree.stanza.store, stored.Object, stored.End()-length, length)
	if err != nil {
		return nil, nil, err
	}
	before, data = data[:length-f.entry.MapSize], data[length-f.entry.MapSize:]
	data, err = io.ReadAll(framing{passphrase: f.tree.cipher.Pass, raw: true}.open(bytes.NewReader(data)))
	if err != nil {
		return nil, nil, err
	}
	f.blocks, err = decodeBlockMap(data, f.entry, len(f.tree.references))
	return f.blocks, before, err
}

// covering returns the super blocks that have some spans' bytes, in the order in which they are stored.
func (m *blockMap) covering(spans []repository.Span, blockSize int64) []*superBlock {
	var owners []int32
	for _, span := range spans {
		end := min((span.End()+blockSize-1)/blockSize, int64(len(m.owners)))
		owners = append(owners, m.owners[min(span.Offset/blockSize, end):end]...)
	}
	slices.Sort(owners)
	var supers []*superBlock
	for _, owner := range slices.Compact(owners) {
		supers = append(supers, &m.superBlocks[owner])
	}
	// Within a reference, the map has them by their offsets already.
	slices.SortStableFunc(supers, func(a, b *superBlock) int { return cmp.Compare(a.reference, b.reference) })
	return supers
}

// unpack gives put all the blocks of a super block that the file still has.
func (f *blockFile) unpack(blocks *blockMap, super *superBlock, stored []byte, put func(int64, []byte) error) error {
	blockSize := f.entry.blockSize()
	last := super.stretches[len(super.stretches)-1]
	plain := framing{f.tree.compression, f.tree.cipher.Pass, true}.open(bytes.NewReader(stored))
	defer plain.Close() //nolint:errcheck // It cannot fail.
	buffer := superBlockBuffers.Get().(*bytes.Buffer)
	defer superBlockBuffers.Put(buffer)
	buffer.Reset()
	if _, err := buffer.ReadFrom(io.LimitReader(plain, (last.inSuperBlock+last.count)*blockSize)); err != nil {
		return err
	}
	for _, s := range super.stretches {
		offset, start := s.inFile*blockSize, s.inSuperBlock*blockSize
		length := min(s.count*blockSize, f.Size()-offset)
		if start+length > int64(buffer.Len()) {
			return sqlstate.Corrupt("the super block at offset %d is cut short", super.offset)
		}
		data := buffer.Bytes()[start:][:length]
		if err := f.verify(blocks, s.inFile, data); err != nil {
			return err
		}
		if err := put(offset, data); err != nil {
			return err
		}
	}
	return nil
}

// verify checks blocks of the file, from the given one on. A checksum is the start of an XXH3-128.
func (f *blockFile) verify(blocks *blockMap, number int64, data []byte) error {
	size := int64(f.entry.ChecksumSize)
	for block := range slices.Chunk(data, int(f.entry.blockSize())) {
		sum := xxh3.Hash128(block).Bytes()
		if !bytes.Equal(sum[:size], blocks.checksums[number*size:][:size]) {
			return sqlstate.Corrupt("the block at offset %d of the file fails its checksum", number*f.entry.blockSize())
		}
		number++
	}
	return nil
}
