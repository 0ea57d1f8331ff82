package cache

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"strings"
)

const (
	// maxPiece is the most of an object that one file has, and so that a read holds in memory.
	maxPiece = 1 << 20
	// windowSize is the stretch of an object whose pieces share a folder, which each read lists. No piece crosses its end.
	windowSize = 16 * maxPiece
	// lastSuffix marks a piece at whose end the object was seen to end.
	lastSuffix = "-last"
)

// piece is a range of an object's bytes, just as some request had them. Pieces may overlap.
type piece struct {
	start, end int64
	isLast     bool
}

func (p piece) name() string {
	name := fmt.Sprintf("%d-%d", p.start, p.end)
	if p.isLast {
		return name + lastSuffix
	}
	return name
}

func parsePiece(name string) (p piece, isPiece bool) {
	bounds, isLast := strings.CutSuffix(name, lastSuffix)
	first, second, _ := strings.Cut(bounds, "-")
	start, startErr := strconv.ParseInt(first, 10, 64)
	end, endErr := strconv.ParseInt(second, 10, 64)
	return piece{start, end, isLast}, startErr == nil && endErr == nil && start < end && end-start <= maxPiece
}

// pieces are those of one version of one object, for one goroutine.
type pieces struct {
	entry    *Entry
	identity string
	// listed has the pieces that were found in the folder of one window.
	window string
	listed []piece
}

func (s *pieces) windowAt(offset int64) string {
	return hashOf(s.identity, strconv.FormatInt(offset/windowSize, 10))
}

func (s *pieces) file(p piece) File {
	return s.entry.File(path.Join(s.windowAt(p.start), p.name()), p.end-p.start)
}

// around returns the pieces that have the byte at an offset.
func (s *pieces) around(offset int64) (found []piece) {
	if window := s.windowAt(offset); window != s.window {
		s.window, s.listed = window, nil
		files, _ := os.ReadDir(filepath.Join(s.entry.Dir(), window)) // Often there is none.
		for _, file := range files {
			if p, isPiece := parsePiece(file.Name()); isPiece {
				s.listed = append(s.listed, p)
			}
		}
	}
	for _, p := range s.listed {
		if p.start <= offset && offset < p.end {
			found = append(found, p)
		}
	}
	return found
}

// read returns some bytes from start, up to end at most, and whether the object ends with them. It returns none if none are kept.
func (s *pieces) read(start, end int64, buffer *[]byte) (data []byte, isLast bool) {
	var best piece
	for _, p := range s.around(start) {
		if p.end > best.end || p.end == best.end && p.isLast {
			best = p
		}
	}
	if best.end == 0 {
		return nil, false
	}
	file := s.file(best)
	data, isSound := file.Read(start-best.start, min(end, best.end)-best.start, buffer)
	if !isSound {
		file.Remove()
		s.window = ""
		return nil, false
	}
	_ = touch(file.Path()) // At worst it is evicted early.
	return data, best.isLast && best.end <= end
}

// keptFrom returns the offset from which all up to end is kept, looking no further back than start.
func (s *pieces) keptFrom(start, end int64) int64 {
	for end > start {
		from := end
		for _, p := range s.around(end - 1) {
			from = min(from, p.start)
		}
		if from == end {
			break
		}
		end = from
	}
	return end
}

// keep gives up quietly, since the bytes can be fetched again.
func (s *pieces) keep(p piece, data []byte) {
	file := s.file(p)
	if limit := s.entry.cache.limit; len(data) == 0 || limit > 0 && onDisk(file.StoredSize())+diskBlock > limit || s.entry.make() != nil {
		return
	}
	isNew := os.Mkdir(filepath.Dir(file.Path()), 0o700) == nil
	_ = file.Write(data)
	if isNew {
		s.entry.cache.charge(diskBlock)
	}
}
