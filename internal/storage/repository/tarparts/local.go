package tarparts

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/pgsift/pgsift/internal/storage/blob"
	"github.com/pgsift/pgsift/internal/storage/source"
	"github.com/pgsift/pgsift/internal/storage/tarscan"
)

// sampleBytes from each end of a local part go into its identity. They hold the backup's label and the stream's checksum.
const sampleBytes = 64 << 10

// prepareLocal lists a plain part, which needs no cache. For any other it returns
// an identity, which survives a move and differs from that of any other contents.
func (p *part) prepareLocal(ctx context.Context) (identity string, _ error) {
	sample := min(sampleBytes, p.Object.Size)
	head, err := blob.ReadAll(ctx, blob.Local, p.Object, 0, sample)
	if err != nil {
		return "", err
	}
	if p.startsPlain(head) {
		p.IsPlain = true
		return "", p.walk()
	}
	tail, err := blob.ReadAll(ctx, blob.Local, p.Object, p.Object.Size-sample, sample)
	return fmt.Sprintf("%s %x %x", p.Object.Version, sha256.Sum256(head), sha256.Sum256(tail)), err
}

// walk reads only the headers, where a stream would read ahead of each.
func (p *part) walk() error {
	file, err := os.Open(p.url())
	if err != nil {
		return source.FileError(p.url(), err)
	}
	defer file.Close() //nolint:errcheck // Nothing was written.
	whole := io.NewSectionReader(file, 0, p.Object.Size)
	scanner := tarscan.New(whole, func() int64 {
		position, _ := whole.Seek(0, io.SeekCurrent) // It cannot fail with these arguments.
		return position
	})
	scanner.MayBeUnclosed = p.MayBeUnclosed
	for {
		found, err := scanner.Next()
		if errors.Is(err, io.EOF) {
			p.markWhole()
			return nil
		}
		if err == nil && found.Size > p.Object.Size-found.Offset {
			p.add(found)
			err = io.ErrUnexpectedEOF
		}
		if err != nil {
			return p.fail(err, p.Object.Size)
		}
		p.add(found)
	}
}
