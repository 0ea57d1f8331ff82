package redo_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/page"
	"github.com/pgsift/pgsift/internal/format/version"
	"github.com/pgsift/pgsift/internal/format/walrecord"
	"github.com/pgsift/pgsift/internal/storage/redo"
)

// vandal replays damaged copies of real changes. A panic fails the test, through the walk's Guard.
type vandal struct {
	random  *rand.Rand
	tried   map[part]int
	refused int
}

func newVandal(seed int) *vandal {
	return &vandal{random: rand.New(rand.NewPCG(uint64(seed), 0)), tried: map[part]int{}}
}

// damage changes a few bytes, favouring the start, where the counts and lengths are.
func (v *vandal) damage(data []byte) []byte {
	data = slices.Clone(data)
	if len(data) == 0 {
		return data
	}
	for range 1 + v.random.IntN(3) {
		at := v.random.IntN(min(len(data), 4<<v.random.IntN(12)))
		data[at] = [...]byte{0, 0xFF, data[at] + 1, data[at] - 1, byte(v.random.Uint32())}[v.random.IntN(5)]
	}
	return data
}

func (v *vandal) try(release *version.Release, before *page.Page, sound *walrecord.Record, block int) {
	const samplesOfEachPart, attempts = 20, 40
	key := part{sound.Kind, sound.Blocks[block].ID}
	v.tried[key]++
	if v.tried[key] > samplesOfEachPart {
		return
	}
	for range attempts {
		p, r := *before, *sound
		r.Blocks = slices.Clone(r.Blocks)
		switch b := &r.Blocks[block]; v.random.IntN(7) {
		case 0:
			r.Main = v.damage(r.Main)
		case 1:
			b.Data = v.damage(b.Data)
		case 2:
			r.Main, b.Data = r.Main[:v.random.IntN(len(r.Main)+1)], b.Data[:v.random.IntN(len(b.Data)+1)]
		case 3:
			copy(p[12:], v.damage(p[12:]))
		case 4:
			items := p[max(p.Lower(), int(p[14])|int(p[15])<<8):]
			copy(items, v.damage(items))
		case 5:
			copy(p[page.Size-16:], v.damage(p[page.Size-16:]))
		default:
			r.Kind, b.WillInit = r.Kind&^0xF|walrecord.Kind(v.random.IntN(16)), v.random.IntN(4) == 0
		}
		if redo.Apply(&p, &r, block, release) != nil {
			v.refused++
		}
	}
}

// frame returns a record that has one block, of ID id, and no CRC.
func frame(kind walrecord.Kind, id, flags byte, main, data []byte) []byte {
	main, data = main[:min(len(main), 0xFF)], data[:min(len(data), 0xFFFF)]
	flags &= 0x43
	if len(data) > 0 {
		flags |= 0x20
	}
	header := make([]byte, walrecord.HeaderSize)
	header[16], header[17] = byte(kind<<4), byte(kind>>4)
	whole := slices.Concat(header, []byte{id, flags, byte(len(data)), byte(len(data) >> 8)}, make([]byte, 16), []byte{255, byte(len(main))}, data, main)
	whole[0], whole[1], whole[2] = byte(len(whole)), byte(len(whole)>>8), byte(len(whole)>>16)
	return whole
}

// FuzzApply makes a page with one record, and changes it with another.
func FuzzApply(f *testing.F) {
	const willInit = 0x40
	row, entry := []byte{1, 0, 0, 0, 24, 0, 1, 2, 3, 4}, []byte{0, 0, 0, 0, 1, 0, 16, 0, 1, 2, 3, 4, 5, 6, 7, 8}
	segment := []byte{0, 0, 0, 0, 1, 0, 2, 0, 1, 1}
	for kind := range wanted {
		first, firstMain, firstData := walrecord.HeapInsert, []byte{1, 0, 0}, row
		switch walrecord.Manager(kind >> 4) {
		case walrecord.BTreeManager:
			first, firstMain, firstData = walrecord.BTreeNewRoot, make([]byte, 8), slices.Repeat(entry, 4)
		case walrecord.GINManager:
			first, firstMain, firstData = walrecord.GINCreateTree, append([]byte{10, 0, 0, 0}, segment...), nil
		case walrecord.BRINManager:
			first, firstMain = walrecord.BRINInsert, []byte{0, 0, 0, 0, 1, 0, 0, 0, 1, 0}
		}
		f.Add(true, uint16(first), firstMain, firstData, uint16(kind), byte(0), []byte{1, 0, 0, 0, 1, 0, 1, 0, 1, 0, 0, 0, 2, 0}, entry)
	}
	f.Fuzz(func(t *testing.T, newest bool, first uint16, firstMain, firstData []byte, second uint16, id byte, main, data []byte) {
		release, err := version.ByMajor(map[bool]string{false: "14", true: "18"}[newest])
		must(t, err)
		var p page.Page
		var r walrecord.Record
		for _, whole := range [][]byte{
			frame(walrecord.Kind(first), 0, willInit, firstMain, firstData), frame(walrecord.Kind(second), id%5, id>>4, main, data),
		} {
			must(t, r.Decode(whole, release))
			r.End++
			redo.ClearedMapBits(&r, func(walrecord.File, uint32, byte) {})
			if err := redo.Apply(&p, &r, 0, release); err != nil {
				if !sqlstate.Is(err, sqlstate.DataCorrupted) {
					t.Fatalf("the error is %v", err)
				}
				return
			}
			must(t, p.Verify(0, false))
		}
	})
}
