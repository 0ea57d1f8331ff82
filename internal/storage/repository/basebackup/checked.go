package basebackup

import (
	"bytes"
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/backup"
	"github.com/pgsift/pgsift/internal/format/page"
	"github.com/pgsift/pgsift/internal/storage/manifest"
	"github.com/pgsift/pgsift/internal/storage/repository"
	"github.com/pgsift/pgsift/internal/storage/source"
)

// hashedAtOnce keeps several connections busy.
const hashedAtOnce = 32 << 20

// checked is a stored file of a chain, which is held to its own backup's manifest when package manifest would hold it.
type checked struct {
	repository.File
	path  string
	entry *backup.ManifestEntry
	// pageChecksums says that the reader checks each page anyway.
	pageChecksums bool

	read   atomic.Int64
	passed atomic.Bool
	// verifying lets one goroutine read the whole file.
	verifying sync.Mutex
}

func damaged(path string, cause error) error {
	if !sqlstate.Is(cause, sqlstate.DataCorrupted) {
		return cause
	}
	return sqlstate.Corrupt("damaged file %q: %v", path, cause).WithHint(source.RestoreHint)
}

// readSpan returns part of a file. The span is one that Fetch takes.
func readSpan(ctx context.Context, file repository.File, span repository.Span) ([]byte, error) {
	if span.Length == 0 {
		return nil, nil
	}
	into := make([]byte, span.Length)
	return into, file.Fetch(ctx, []repository.Span{span}, func(offset int64, data []byte) error {
		from, to := max(offset, span.Offset), min(offset+int64(len(data)), span.End())
		if from < to {
			copy(into[from-span.Offset:], data[from-offset:to-offset])
		}
		return nil
	})
}

func hasPageOfZeros(data []byte) bool {
	for p := range slices.Chunk(data, page.Size) {
		if len(p) == page.Size && (*page.Page)(p).IsNew() {
			return true
		}
	}
	return false
}

func (c *checked) Fetch(ctx context.Context, spans []repository.Span, put func(offset int64, data []byte) error) error {
	if c.Size() <= manifest.SmallFile {
		data, err := readSpan(ctx, c.File, repository.Span{Length: c.Size()})
		if err != nil {
			return err
		}
		digest := c.entry.NewHash()
		digest.Write(data)
		if err := c.compare(digest.Sum(nil)); err != nil {
			return err
		}
		return put(0, data)
	}
	for _, span := range spans {
		c.read.Add(span.Length)
	}
	isScanned := !c.pageChecksums && c.read.Load()*manifest.ScannedShare >= c.Size()
	if !isScanned && !c.passed.Load() {
		var withheld atomic.Bool
		err := c.File.Fetch(ctx, spans, func(offset int64, data []byte) error {
			if hasPageOfZeros(data) {
				withheld.Store(true)
				return nil
			}
			return put(offset, data)
		})
		if err != nil || !withheld.Load() {
			return err
		}
	}
	if err := c.verify(ctx); err != nil {
		return err
	}
	return c.File.Fetch(ctx, spans, put)
}

func (c *checked) verify(ctx context.Context) error {
	c.verifying.Lock()
	defer c.verifying.Unlock()
	if c.passed.Load() {
		return nil
	}
	digest := c.entry.NewHash()
	for at := int64(0); at < c.Size(); at += hashedAtOnce {
		data, err := readSpan(ctx, c.File, repository.Span{Offset: at, Length: min(hashedAtOnce, c.Size()-at)})
		if err != nil {
			return err
		}
		digest.Write(data)
	}
	return c.compare(digest.Sum(nil))
}

func (c *checked) compare(sum []byte) error {
	if !bytes.Equal(sum, c.entry.Checksum) {
		return damaged(c.path, sqlstate.Corrupt("its checksum is not the one in the backup's manifest"))
	}
	c.passed.Store(true)
	return nil
}
