package tarparts

import (
	"bytes"
	"encoding/gob"
	"maps"
	"path"

	"github.com/pgsift/pgsift/internal/storage/cache"
	"github.com/pgsift/pgsift/internal/storage/tarscan"
)

// listing is what has been seen of a part, from its start. The cache keeps it for later commands, with gob.
type listing struct {
	Found []tarscan.Member
	// CRCs has those of the members whose bytes have been passed, by their offsets. A file in the cache counts only with one.
	CRCs map[int64]uint32
	// IsWhole says that the part was read to its end, and passed the checksums there.
	IsWhole, IsPlain bool
	Index            lz4Index
}

// extent grows whenever there is more to keep.
func (l *listing) extent() int64 {
	extent := int64(len(l.Found)+len(l.CRCs)) + l.Index.Covered
	if l.IsWhole {
		extent++
	}
	return extent
}

// add notes the member that follows the last one known.
func (p *part) add(found tarscan.Member) {
	p.Found = append(p.Found, found)
	name := path.Join(p.Folder, found.Name)
	if found.Link != "" {
		p.links[name] = found.Link
		return
	}
	if p.byOffset[found.Offset] == nil {
		p.byOffset[found.Offset] = &member{name: name, offset: found.Offset, size: found.Size}
	}
	for entry, isNew := name, p.members[name] == nil; isNew && entry != "."; entry = path.Dir(entry) {
		folder := path.Dir(entry)
		isNew = p.folders[folder] == nil
		p.folders[folder] = append(p.folders[folder], path.Base(entry))
	}
	p.members[name] = p.byOffset[found.Offset]
}

func (p *part) markWhole() {
	p.IsWhole = true
	p.isListed.Store(true)
}

// recall adds what other commands have found out. A listing that cannot be read is as good as none.
func (p *part) recall() {
	if p.entry == nil || p.IsWhole {
		return
	}
	var saved listing
	encoded, isSound := p.entry.ReadFile(cache.ListingName)
	if !isSound || gob.NewDecoder(bytes.NewReader(encoded)).Decode(&saved) != nil {
		return
	}
	for _, found := range saved.Found[min(len(p.Found), len(saved.Found)):] {
		p.add(found)
	}
	maps.Copy(p.CRCs, saved.CRCs)
	if saved.Index.Covered > p.Index.Covered {
		p.Index = saved.Index
	}
	p.IsPlain, p.isClear, p.savedExtent = saved.IsPlain, true, saved.extent()
	if saved.IsWhole {
		p.markWhole()
	}
}

// remember is called under the entry's lock. It gives up quietly, since the part can be read again.
func (p *part) remember() {
	// What was unpacked before the damage was met has passed no checksum.
	if p.failure != nil && !p.IsWhole {
		p.entry.File(cache.ListingName, 0).Remove()
		return
	}
	if !p.isClear || p.extent() <= p.savedExtent {
		return
	}
	var encoded bytes.Buffer
	if gob.NewEncoder(&encoded).Encode(&p.listing) != nil {
		return
	}
	if p.entry.File(cache.ListingName, int64(encoded.Len())).Write(encoded.Bytes()) == nil {
		p.savedExtent = p.extent()
	}
}
